"""The types that are rebuilt from a file unasked, beside scikit-learn's public estimators."""

from sklearn import metrics, model_selection

# All that scikit-learn exports from these only computes on arrays: scores, and splitters of rows.
_WHOLE_MODULES = {
    *(f"sklearn.metrics.{name}" for name in ("_classification", "_ranking", "_regression")),
    "sklearn.model_selection._split",
}
# Never SciPy's distributions, which compile code from their state, nor a distance by a function.
_DISTANCES = ("Chebyshev", "Euclidean", "Manhattan", "Minkowski")
_BY_MODULE = {
    "rejectwidgets.core.costs": ["Costs"],
    "rejectwidgets.estimators.base": ["cost_scorer"],
    "rejectwidgets.estimators.chow_classifier": ["ChowClassifier"],
    "rejectwidgets.estimators.fitting": ["Adapter"],
    "rejectwidgets.estimators.lecture": ["RegularisedQDA", "RidgeCovariance", "SmallTableNystroem"],
    "rejectwidgets.estimators.reject_classifier": ["RejectClassifier"],
    "rejectwidgets.storage.classifiers": ["Placeholder"],
    "catboost.core": ["CatBoostClassifier"],
    "lightgbm.basic": ["Booster"],
    "lightgbm.sklearn": ["LGBMClassifier"],
    "xgboost.core": ["Booster"],
    "xgboost.sklearn": ["XGBClassifier", "XGBRFClassifier"],
    "collections": ["OrderedDict"],
    "functools": ["partial"],
    "numpy": ["dtype"],
    "scipy._lib.array_api_compat.numpy._aliases": ["asarray"],
    "scipy.interpolate._bsplines": ["BSpline"],
    "scipy.sparse._csr": ["csr_array", "csr_matrix"],
    "sklearn.calibration": ["_CalibratedClassifier", "_SigmoidCalibration", "_TemperatureScaling"],
    "sklearn.compose._column_transformer": ["make_column_selector"],
    "sklearn.ensemble._hist_gradient_boosting.predictor": ["TreePredictor"],
    "sklearn.feature_selection._univariate_selection": ["chi2", "f_classif"],
    "sklearn.gaussian_process._gpc": ["_BinaryGaussianProcessClassifierLaplace"],
    "sklearn.gaussian_process.kernels": [
        *("ConstantKernel", "DotProduct", "Exponentiation", "ExpSineSquared", "Matern"),
        *("Product", "RationalQuadratic", "RBF", "Sum", "WhiteKernel"),
    ],
    "sklearn.metrics._dist_metrics": [f"{name}Distance64" for name in _DISTANCES],
    "sklearn.metrics._scorer": [
        *("_CurveScorer", "_PassthroughScorer", "_Scorer"),
        *("negative_likelihood_ratio", "positive_likelihood_ratio"),
    ],
    "sklearn.multiclass": ["_ConstantPredictor"],
    "sklearn.neighbors._ball_tree": ["BallTree"],
    "sklearn.neighbors._kd_tree": ["KDTree"],
    "sklearn.neural_network._stochastic_optimizers": ["AdamOptimizer", "SGDOptimizer"],
    "sklearn.tree._tree": ["Tree"],
    "sklearn.utils._bunch": ["Bunch"],
    "sklearn.utils._metadata_requests": ["MetadataRequest", "MethodMetadataRequest"],
    "sklearn.utils.validation": ["check_array"],
}

TRUSTED = {f"{module}.{name}" for module, names in _BY_MODULE.items() for name in names} | {
    f"{exported.__module__}.{name}"
    for name, exported in (vars(metrics) | vars(model_selection)).items()
    if getattr(exported, "__module__", None) in _WHOLE_MODULES
}
