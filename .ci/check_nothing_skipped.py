"""Fail unless the tests on PostgreSQL ran. Only missing public data sets excuse a skip."""

import sys
from xml.etree import ElementTree

on_postgres = 0
for case in ElementTree.parse(sys.argv[1]).iter("testcase"):
    skipped = case.find("skipped")
    if skipped is None:
        on_postgres += "[postgres" in case.attrib["name"]
    elif "shared/data" not in skipped.attrib["message"]:
        sys.exit(f"{case.attrib['name']} was skipped: {skipped.attrib['message']}")
if not on_postgres:
    sys.exit("No test ran on PostgreSQL.")
print(f"{on_postgres} tests ran on PostgreSQL.")
