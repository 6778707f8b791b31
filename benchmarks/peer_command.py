"""What the grid's commands are timed against: Polars and scikit-learn, as a whole process.

Usage: peer_command.py fit|predict MODEL DATA OUT. To fit, MODEL holds an estimator that is not yet fitted.
"""

import sys

import joblib
import polars as pl

job, path, data, out = sys.argv[1:]
model, table = joblib.load(path), pl.read_csv(data)
labels = table.drop_in_place("y")
table = table.to_pandas() if pl.String in table.dtypes else table
if job == "fit":
    joblib.dump(model.fit(table, labels), out)
else:
    chances = model.predict_proba(table)
    pl.DataFrame(chances).with_columns(prediction=model.classes_[chances.argmax(axis=1)]).write_csv(out)
