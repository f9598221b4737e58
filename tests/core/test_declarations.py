"""An operation is declared once, and every door follows."""

import inspect
from collections import Counter

import openbrain
from openbrain.core.declaration import HelpGroup
from openbrain.core.principal import Right
from openbrain.doors.cli.own_commands import OWN_COMMANDS
from openbrain.features.catalogue import OPERATIONS


def test_every_operation_is_a_method_that_runs_it():
    class Recording(openbrain.Brain):
        def _run(self, operation, arguments):
            return operation

    brain = Recording(None, None)
    for operation in OPERATIONS.values():
        method = getattr(brain, operation.function.__name__)
        assert method() is operation
        assert len(inspect.signature(method).parameters) <= len(operation.parameters)


def test_no_two_commands_have_one_name():
    names = Counter(name for each in OPERATIONS.values() for name in each.command_names)
    names.update([*OWN_COMMANDS, "help"])
    assert [name for name, times in names.items() if times > 1] == []


def test_every_command_has_a_place_in_the_help():
    named = {name: each for each in OPERATIONS.values() for name in each.command_names}
    for name in named:
        assert isinstance(named[name.split()[0]].help_group, HelpGroup), name


def test_no_declaration_contradicts_itself():
    for name, each in OPERATIONS.items():
        if each.local_only:
            assert not each.family, name
            assert not each.may_spool, name
        else:
            assert not each.via_server, name
        if each.may_spool:
            assert each.right in (Right.CAPTURE, Right.WRITE), name
        if each.starts_alone:
            assert each.function.__module__.endswith(f".{name}"), name
        assert set(each.unlisted) <= {parameter.name for parameter in each.parameters}, name
