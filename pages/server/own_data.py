"""A visitor's own domains, derived from the record of their files and choices."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from pages.server.inputs import Inputs, Part, Step
from tfs_core.catalogue import Truth
from tfs_core.domains import Domains, build_domains
from tfs_core.errors import InputError


@dataclass(frozen=True, eq=False)
class OwnData:
    """The record with all that follows from it, so that one assignment changes both or neither."""

    inputs: Inputs = field(default_factory=Inputs)
    error: str = ""
    """Why the record makes no domains. The last that could be built then stay."""
    built: Domains | None = None
    """Before the steps."""
    target: Part = field(default_factory=lambda: Part(""))
    """The target rows of `built`, to which the steps belong."""
    domains: Domains | None = None
    skipped: dict[Step, str] = field(default_factory=dict)
    """The steps that do not fit these domains, with the reason."""
    truth: Truth | None = None
    """What the playground planted in `built`."""
    sample: tuple[str, str | None] | None = None
    """The task and target that `built` is, if a step was taken on a sample."""
    displaced: OwnData | None = None
    """The visitor's files, while a sample or the playground's data stands in their place."""

    @classmethod
    def of(cls, domains: Domains) -> OwnData:
        inputs = Inputs.of(domains)
        return cls(inputs, built=domains, target=inputs.target_part, domains=domains)

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.inputs.mends_of(self.target).steps

    def with_inputs(self, inputs: Inputs) -> OwnData:
        files = {self.target.file, *(upload.id for upload in inputs.uploads.values())}
        if any(part.file not in files for part in inputs.mends):
            kept = {part: mends for part, mends in inputs.mends.items() if part.file in files}
            inputs = replace(inputs, mends=kept)
        try:
            if inputs.roles is None:
                return replace(self, inputs=inputs, error="")
            built = build_domains(inputs.in_use, replace(inputs.roles, options=inputs.options))
        except InputError as error:
            return replace(self, inputs=inputs, error=str(error))
        return OwnData(inputs, "", built, inputs.target_part, displaced=self.displaced)._stepped()

    def with_step(self, step: Step) -> OwnData:
        """Raises InputError if the step does not fit."""
        if self.domains is None:
            raise InputError("Your data has expired or was erased: upload it again.")
        inputs = self.inputs.with_mends(self.target, steps=(*self.steps, step))
        return replace(self, inputs=inputs, domains=step.make(self.domains))

    def without_steps(self, name: str) -> OwnData:
        steps = tuple(step for step in self.steps if step.name != name)
        return replace(self, inputs=self.inputs.with_mends(self.target, steps=steps))._stepped()

    def _stepped(self) -> OwnData:
        if (domains := self.built) is None:
            return self
        skipped = {}
        for step in self.steps:
            try:
                domains = step.make(domains)
            except InputError as error:
                skipped[step] = str(error)
        return replace(self, domains=domains, skipped=skipped)
