"""From what a failed child process printed to its cause and the remedy."""

from __future__ import annotations

import re

LOG_TAIL = 2000  # characters shown
KILLED = -9  # as Linux and macOS end a process that takes too much memory
NO_REDISTRIBUTABLE = (
    "Windows lacks a current Microsoft Visual C++ Redistributable, which the vision runtime needs. "
    "Install https://aka.ms/vs/17/release/vc_redist.x64.exe, then run Set up."
)
NETWORK_OPTIONS = "Settings ▸ Options ▸ Network"
# The first pattern that matches decides.
CAUSES = {
    r"No space left|not enough space|os error (28|112)\b": "The disk is full. Free some space.",
    r"MemoryError|out of memory|Unable to allocate|bad.alloc|WinError 1455": (
        "It ran out of memory. Close other programs; then run the tool again to resume."
    ),
    r"DLL load failed|WinError (126|1114)\b|(msvcp|vcruntime)140": NO_REDISTRIBUTABLE,
    r"(?i)missing dependencies for SOCKS|socksio": (
        f"The SOCKS proxy in {NETWORK_OPTIONS} cannot be used for this step. Choose an HTTP proxy, "
        "or install uv yourself."
    ),
    r"(?i)certificate.verify.failed|invalid peer certificate|UnknownIssuer": (
        "The connection's certificate is not trusted, as happens behind a proxy that inspects "
        "traffic. Add the proxy's certificate to the system's store."
    ),
    r"(?i)proxy auth|\b407\b": f"The proxy wants a login. Give it in {NETWORK_OPTIONS}.",
    r"(?i)tunnel|ProxyError": f"The proxy refused the connection. Check it in {NETWORK_OPTIONS}.",
    r"no (usable )?wheels|wheel for the current platform|Failed to build": (
        "A package has no ready build for this computer. See the manual's list of systems."
    ),
    r"(?i)dns error|failed to (fetch|download|establish)|connection (refused|reset)|timed out": (
        f"The download failed. Check the connection and the proxy in {NETWORK_OPTIONS}."
    ),
    r"CUDA error|no kernel image|MPS backend": (
        "The graphics card failed. Run Set up with the PyTorch build “cpu”."
    ),
    r"ImportError|ModuleNotFoundError": "A package is damaged. Run Set up to mend it.",
}


def cause(log: str) -> str:
    """The cause and the remedy, or "" if the log shows none that is known.

    >>> cause("numpy: Unable to allocate 80 GiB")[:21]
    'It ran out of memory.'
    """
    return next((text for sign, text in CAUSES.items() if re.search(sign, log[-LOG_TAIL:])), "")


def of_crash(exit_code: int, log: str) -> str:
    known = cause("MemoryError" if exit_code == KILLED else log)
    headline = f"The vision runtime stopped unexpectedly (exit code {exit_code}). {known}"
    return f"{headline.strip()}\n{log[-LOG_TAIL:]}"
