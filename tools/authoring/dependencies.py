"""Backward program slicing: the statements of a chapter that its solutions depend on."""

import ast
from collections.abc import Iterable, Iterator

COMPREHENSION = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
FUNCTION = ast.FunctionDef | ast.Lambda
MUTATING_METHODS = {"append", "extend", "insert", "pop", "remove", "sort", "add", "update"}


def extract_dependencies(chapter_sources: list[str], solution_sources: list[str]) -> str:
    """Return the statements of `chapter_sources` that `solution_sources` need, in their order.

    The statements are scanned in reverse. One is kept if it binds or mutates a name that later
    code reads, or draws from a random generator (a name containing "rng") that later code uses.
    """
    source_by_statement = dict(split_statements(chapter_sources))
    globals_by_function = {
        name: find_read_names(statement)
        for statement in source_by_statement
        if any(isinstance(node, FUNCTION) for node in ast.walk(statement))
        for name in find_bound_names(statement)
    }

    def add_function_globals(names: set[str]) -> set[str]:
        """A function reads its globals when it is called, so its caller depends on them too."""
        added = merge_sets(globals_by_function.get(name, set()) for name in names) - names
        return add_function_globals(names | added) if added else names

    solution_statements = [statement for statement, _ in split_statements(solution_sources)]
    required_names = add_function_globals(find_input_names(solution_statements))
    required_sources = []
    for statement, source in reversed(source_by_statement.items()):
        read_names = add_function_globals(find_read_names(statement))
        bound_names = find_bound_names(statement)
        generator_names = {name for name in read_names if "rng" in name}
        modified_names = bound_names | find_mutated_names(statement) | generator_names
        if source == "setup()" or required_names & modified_names:
            required_names = required_names - bound_names | read_names
            required_sources.append(source)
    return "\n".join(reversed(required_sources))


def split_statements(sources: list[str]) -> Iterator[tuple[ast.stmt, str]]:
    """Yield each top-level statement with its source lines, decorators included."""
    for source in sources:
        for node in ast.parse(source).body:
            first_line = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            yield node, "\n".join(source.splitlines()[first_line - 1 : node.end_lineno])


def find_input_names(statements: list[ast.stmt]) -> set[str]:
    """Return the names that `statements` read before binding them."""
    names: set[str] = set()
    for statement in reversed(statements):
        names = names - find_bound_names(statement) | find_read_names(statement)
    return names


def find_read_names(node: ast.AST) -> set[str]:
    """Return the names that `node` reads from its enclosing scope."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    if isinstance(node, ast.For):
        body_names = find_input_names(node.body + node.orelse) - find_bound_names(node.target)
        return find_read_names(node.iter) | body_names
    children = list(ast.iter_child_nodes(node))
    names = merge_sets(map(find_read_names, children))
    if isinstance(node, COMPREHENSION | FUNCTION):
        local_names = merge_sets(map(find_bound_names, children))
        outer_node = node.args if isinstance(node, FUNCTION) else node.generators[0].iter
        return names - local_names | find_read_names(outer_node)
    return names | find_bound_names(node.target) if isinstance(node, ast.AugAssign) else names


def find_bound_names(node: ast.AST) -> set[str]:
    """Return the names that `node` assigns, defines or imports."""
    match node:
        case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
            return {name}
        case ast.arg(name):
            return {name}
        case ast.alias(name, alias):
            return {alias or name.split(".")[0]}
    if isinstance(node, COMPREHENSION | ast.Lambda):
        return set()
    return merge_sets(map(find_bound_names, ast.iter_child_nodes(node)))


def find_mutated_names(node: ast.AST) -> set[str]:
    """Return the names whose objects `node` mutates, as `a[0] = 1` and `a.append(1)` do."""
    match node:
        case ast.FunctionDef():
            return set()
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
            return find_root_name(node)
        case ast.Call(ast.Attribute(target, method), _, keywords):
            if method in MUTATING_METHODS or any(k.arg == "inplace" for k in keywords):
                return find_root_name(target) - {"np"}  # np.sort and np.append mutate nothing
    return merge_sets(map(find_mutated_names, ast.iter_child_nodes(node)))


def find_root_name(node: ast.AST) -> set[str]:
    """Return `{"a"}` for an expression such as `a.b[0]`, or an empty set if it has no root name."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()


def merge_sets(sets: Iterable[set[str]]) -> set[str]:
    return set().union(*sets)
