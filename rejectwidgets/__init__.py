"""See, learn and choose the trade-off between errors and sending a case to a person."""

import lazy_loader

# __init__.pyi lists the public names. Each is loaded on first use, so that a script or a command
# pays only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
