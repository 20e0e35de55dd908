from Cython.Build import cythonize
from setuptools import setup

# Cython finds logreg_fast/capi.pxd on sys.path. There is no header to include or library to link.
setup(packages=["early_stopping"], ext_modules=cythonize("early_stopping/*.pyx"))
