"""From names to notes. A link is resolved when it is read, so it finds a note that came later."""

from collections.abc import Iterable

from openbrain.domain.memory import WIKILINK, Memory
from openbrain.language.facets import LINKS_TO, NAME
from openbrain.markdown.links import Resolver, links_of, name_key, names_of
from openbrain.store import labels
from openbrain.store.database import Connection
from openbrain.store.links import Neighbour


def notes_called(connection: Connection, namespaces: tuple[str, ...], name: str) -> list[Memory]:
    """The notes that a name could mean, of the best status that any has. A path means one."""
    namesakes = labels.holders(connection, namespaces, NAME, [name_key(name)])
    for statuses in (("active",), ("superseded",), ("archived",), ("deleted",)):
        group = [each for each in namesakes if each.status in statuses]
        if "/" in name or name.lower().endswith(".md"):
            paths = resolver_of(group).files(name)
            if exact := [each for each in group if each.path in paths]:
                return exact
        own = name.casefold().strip()
        fitting = [
            each
            for each in group
            if own in map(str.casefold, names_of(each))
            or ("/" not in name and name_key(each.path or "") == name_key(name))
        ]
        if fitting:
            return fitting
    return []


def resolver_of(notes: Iterable[Memory]) -> Resolver:
    return Resolver((e.path, names_of(e), e.status == "archived") for e in notes if e.path)


def resolved(connection: Connection, source: Memory, targets: list[str]) -> dict[str, Memory]:
    """The note that each link target leads to; broken targets are left out."""
    found = _live(connection, source.namespace, NAME, targets)
    resolver, by_path = resolver_of(found), {each.path: each for each in found}
    paths = {target: resolver.resolve(target, source.path or "") for target in targets}
    return {target: by_path[path] for target, path in paths.items() if path}


def linking_to(connection: Connection, namespace: str, names: Iterable[str]) -> list[Memory]:
    """The notes with a link that could mean any of these names."""
    return _live(connection, namespace, LINKS_TO, names)


def backlinks(connection: Connection, note: Memory) -> list[Memory]:
    names = [note.path or "", *names_of(note)]
    resolver = resolver_of(_live(connection, note.namespace, NAME, names))
    return [
        source
        for source in linking_to(connection, note.namespace, names)
        if source.id != note.id
        and any(
            resolver.resolve(e.target, source.path or "") == note.path for e in links_of(source)
        )
    ]


def wikilinks(connection: Connection, note: Memory) -> list[Neighbour]:
    targets = resolved(connection, note, [link.target for link in links_of(note)])
    distinct = {each.id: each for each in targets.values() if each.id != note.id}
    incoming = backlinks(connection, note) if note.standing == "kept" else []
    outgoing = [Neighbour(WIKILINK, "to", each) for each in distinct.values()]
    return outgoing + [Neighbour(WIKILINK, "from", each) for each in incoming]


def _live(connection: Connection, namespace: str, facet: str, names: Iterable[str]) -> list[Memory]:
    keys = set(map(name_key, names))
    found = labels.holders(connection, (namespace,), facet, keys) if keys else []
    return [each for each in found if each.path and each.status != "deleted"]
