"""The methods' names as they are printed."""

_TITLES = {
    "target_only": "Target only",
    "source_only": "Source only",
    "pooled": "Pooled",
    "pass": "PASS",
    "cfswit": "CFSWIT",
    "cdtit": "CDTIT",
    "swarm": "Swarm",
    "mmde": "MMDE",
    "tca": "TCA",
    "fmmd": "f-MMD",
    "tradaboost": "TrAdaBoost",
    "dynamic_tradaboost": "Dynamic TrAdaBoost",
    "trbagg": "TrBagg",
    "double_bootstrap": "Double bootstrap",
    "reweight": "Reweight",
    "coral": "CORAL",
    "blend": "Blend",
    "auto": "Auto",
}


def method_title(label: str) -> str:
    """A method's name as it is printed, also at the head of a label such as "pass (strict)"."""
    name, space, rest = label.partition(" (")
    return _TITLES.get(name, name) + space + rest


def method_in_words(label: str) -> str:
    """The same inside a sentence: "source only", "PASS". A user's own label stays as it is."""
    title = _TITLES.get(label.partition(" (")[0], "")
    shown = method_title(label)
    return shown[0].lower() + shown[1:] if title[1:].islower() else shown
