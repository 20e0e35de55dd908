"""A fitted model as scikit-learn's objects, an ONNX graph or SQL. Each imports its own library."""
