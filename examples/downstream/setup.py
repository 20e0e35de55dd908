from Cython.Build import cythonize
from setuptools import setup

# Cython finds logreg_fast/capi.pxd on sys.path. There is no header to include or library to link.
modules = cythonize("early_stopping/*.pyx", compiler_directives={"freethreading_compatible": True})
setup(packages=["early_stopping"], ext_modules=modules)
