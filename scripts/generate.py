"""Update all that derives from the operations, skills and hooks. Run it after changes."""

import os

import record_contract
import record_surface
import write_plugin
import write_reference
import write_types

if __name__ == "__main__":
    # The recorded calls must go to a throwaway store, and not depend on the user's settings.
    for name in [each for each in os.environ if each.startswith("OPENBRAIN_")]:
        del os.environ[name]
    os.environ["OPENBRAIN_EMBEDDING_MODEL"] = "none"
    record_contract.record()  # First, as it refuses a contract that has lost something.
    record_surface.record()
    write_reference.write()
    write_types.write()
    write_plugin.write()
