"""Print the JSON on stdin, and fail if a figure is out of bounds: `check_floors.py 'kind>=0.8'`."""

import json
import operator
import re
import sys

figures = json.load(sys.stdin)
print(json.dumps(figures))
for bound in sys.argv[1:]:
    name, sign, limit = re.split(r"([<>]=)", bound)
    holds = operator.ge if sign == ">=" else operator.le
    if not holds(figures[name], float(limit)):
        sys.exit(f"{name} is {figures[name]}, and should be {sign} {limit}.")
