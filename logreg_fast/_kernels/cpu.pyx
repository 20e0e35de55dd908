"""Which kernel variants this processor can run. Compiled for the baseline instruction set."""

cdef extern from "cpu.h":
    bint cpu_has_avx2()
    bint cpu_has_avx512()


def supported_variants():
    """The names of the variants that can be imported here, slowest first."""
    return ["baseline"] + ["avx2"] * cpu_has_avx2() + ["avx512"] * cpu_has_avx512()
