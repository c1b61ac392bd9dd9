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
