"""The entities of a selection: spellings merged, noise left out, and joined by shared memories."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from openbrain.domain.selection import Selection
from openbrain.features.common.filters import everything
from openbrain.language.facets import ALIAS, CONTACT, ENTITY, NAMED
from openbrain.language.names import is_noise, key_of
from openbrain.store import labels
from openbrain.store.database import Connection

HUB_ABOVE = 20  # An entity in more memories than this connects everything, and so nothing.


@dataclass(eq=False)
class Node:
    spellings: Counter[str] = field(default_factory=Counter)
    memories: set[int] = field(default_factory=set)
    types: Counter[str] = field(default_factory=Counter)  # As the models found it.
    chosen_name: str | None = None

    @property
    def name(self) -> str:
        fullest = max(
            self.spellings, key=lambda name: (len(name.split()), self.spellings[name], name)
        )
        return self.chosen_name or fullest


class EntityGraph:
    def __init__(self, connection: Connection, selection: Selection) -> None:
        self._by_key: dict[str, Node] = defaultdict(Node)
        for memory, facet, key, label in labels.rows(
            connection, selection, (ENTITY, *NAMED.values())
        ):
            node = self._by_key[key]
            node.spellings[label] += 1
            node.memories.add(memory)
            node.types.update(type for type, named in NAMED.items() if named == facet)
        # An alias outlives the memory that it is kept in, and holds in every project.
        for _, _, key, name in labels.rows(connection, everything(selection.namespaces), (ALIAS,)):
            self._merge(key, key_of(name)).chosen_name = name
        people = labels.counts(
            connection, selection, ("person", "author", CONTACT, NAMED["person"])
        )
        self._merge_first_names({key_of(person.name) for person in people})
        distinct = dict.fromkeys(self._by_key.values())
        self.nodes = sorted(filter(_is_shown, distinct), key=lambda n: (-len(n.memories), n.name))
        self._of_memory: dict[int, list[Node]] = defaultdict(list)
        for node in self.nodes:
            for memory in node.memories:
                self._of_memory[memory].append(node)

    def find(self, name: str) -> Node | None:
        node = self._by_key.get(key_of(name))
        return node if node and node.memories else None

    def of_memory(self, number: int) -> list[Node]:
        return self._of_memory.get(number, [])

    def neighbours(self, node: Node) -> Counter[Node]:
        """The entities that share memories with this one, and how many."""
        together = (other for memory in sorted(node.memories) for other in self.of_memory(memory))
        return Counter(other for other in together if other is not node)

    def one_hop(self, numbers: list[int]) -> dict[int, list[Node]]:
        """Other memories that name the same entities or their neighbours, likeliest first."""
        own = {
            n for number in numbers for n in self.of_memory(number) if len(n.memories) <= HUB_ABOVE
        }
        near = {n for node in own for n in self.neighbours(node) if len(n.memories) <= HUB_ABOVE}
        reached: dict[int, list[Node]] = defaultdict(list)
        for node in sorted(own | near, key=lambda each: each.name):
            for memory in node.memories.difference(numbers):
                reached[memory].append(node)

        def strength(memory: int) -> tuple[float, int]:
            return sum((2 if n in own else 1) / len(n.memories) for n in reached[memory]), memory

        return {memory: reached[memory] for memory in sorted(reached, key=strength, reverse=True)}

    def _merge(self, key: str, into: str) -> Node:
        source, target = self._by_key[key], self._by_key[into]
        if source is not target:
            target.spellings += source.spellings
            target.types += source.types
            target.memories |= source.memories
            for other in [each for each, node in self._by_key.items() if node is source]:
                self._by_key[other] = target
        return target

    def _merge_first_names(self, people: set[str]) -> None:
        """Merge "Ana" into "Ana Silva" if she is a known person and no other name starts so."""
        fuller = defaultdict(set)
        for node in self._by_key.values():
            if node.spellings and len(words := node.name.split()) > 1:
                fuller[key_of(words[0])].add(key_of(node.name))
        for first, keys in fuller.items():
            if len(keys) == 1 and keys <= people and first in self._by_key:
                self._merge(first, keys.pop())


def _is_shown(node: Node) -> bool:
    return bool(node.spellings) and not is_noise(node.name)
