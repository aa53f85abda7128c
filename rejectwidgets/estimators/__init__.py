"""scikit-learn's protocol over the core."""
