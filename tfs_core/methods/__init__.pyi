from .base import TransferMethod as TransferMethod
from .registry import METHODS as METHODS
from .registry import make_method as make_method
