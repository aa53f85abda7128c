"""The decision rule: columns, a model and a policy; and what it does with rows and files."""
