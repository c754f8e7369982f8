"""Classifies traces, and chooses a strategy by cross-validation. Needs scikit-learn."""

from pathlib import Path

from sklearn.model_selection import GridSearchCV

import mergeforest

DATA = Path(__file__).parents[2] / "examples" / "data"

X, y = mergeforest.read(DATA / "protocol.train.dat")
search = GridSearchCV(
    mergeforest.Classifier(effort=0.1),
    {"heuristic_name": ["evidence_driven", "bmte", "merged"]},
    scoring="balanced_accuracy",
    cv=3,
).fit(X, y)

results = search.cv_results_
for params, score in zip(results["params"], results["mean_test_score"], strict=True):
    print(f"{params['heuristic_name']:16} {score:.3f}")
print(*search.best_estimator_.findings_, sep="\n")
print("on the test file:", search.score(*mergeforest.read(DATA / "protocol.test.dat")))
