"""Refusing work that cannot fit, before it starts."""

ALWAYS_FITS = 1 << 28


def require_memory(needed: float, what: str, instead: str) -> None:
    """Raise ValueError if `needed` bytes are more than this process can have."""
    if needed <= ALWAYS_FITS:
        return
    import psutil

    available = psutil.virtual_memory().available
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            available = min(available, cap - process.memory_info().vms)
    if needed > available:
        sizes = f"about {needed / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB is free"
        raise ValueError(f"{what} would need {sizes}. {instead}")
