"""Generates queries on the sample tables, whose results do not depend on the plan."""

import random
import re
from contextlib import contextmanager

from samples import FORMATS

LEAVES = {
    "int": (["id", "i1", "i2", "i4", "i8", "yr"], ["0", "1", "(-1)", "7", "300", "5000000000"]),
    "float": (["f4", "f8"], ["0.1::float8", "2::float4", "'NaN'::float8", "'-Infinity'::float4"]),
    "numeric": (["price", "rate", "big"], ["0.0", "1.5", "(-0.005)", "100.000", "1e13"]),
    "text": (["s", "v", "c::text", "region"], ["'a'::text", "''::text", "'é'::text", "'B'::text"]),
    "date": (["d"], ["date '2000-01-01'", "date '1969-12-31'", "date 'infinity'"]),
    "time": (["ts"], ["timestamp '2000-01-01'", "timestamp '2021-01-03 12:00'"]),
    "bool": (["b"], ["true", "false"]),
}
FIELDS = ["year", "quarter", "month", "week", "day"]
FORMS = {
    "int": [
        "({int} + {int})", "({int} - {int})", "({int} * {int})", "({int} / {int})",
        "({int} % {int})", "(- {int})", "abs({int})", "{int}::int8", "{int}::int2",
        "length({text})", "strpos({text}, {text})", "greatest({int}, {int})", "{numeric}::int8", "({date} - {date})", "{bool}::int",
        "{float}::int8", "({int}::int8 & 6)", "({int}::text || ' ')::int8",
    ],
    "float": [
        "({float} + {float})", "({float} * {float})", "({float} / {float})", "({float} - {int})",
        "abs({float})", "{int}::float8", "{int}::float4", "{numeric}::float8",
        "date_part('doy', {time})", "round({float})", "{numeric}::text::float8",
    ],
    "numeric": [
        "({numeric} + {numeric})", "({numeric} - {int})", "({numeric} * {numeric})",
        "(- {numeric})", "abs({numeric})", "{int}::numeric",
        *[f"extract({field} FROM {{date}})" for field in [*FIELDS, "dow", "isodow"]],
        "extract(hour FROM {time})", "({numeric} / nullif({numeric}, 0))", "({numeric} / 7)",
        "({numeric} % 0.3)", "round({numeric}, 1)", "round({numeric})", "trunc({numeric}, 2)",
        "floor({numeric})", "{numeric}::numeric(30, 1)", "({numeric} || 'e-2')::numeric",
    ],
    "text": [
        "({text} || {text})", "substr({text}, 2)", "substr({text}, 1, 2)", "lower({text})",
        "upper({text})", "trim({text})", "left({text}, i1)", "right({text}, i1)", "md5({text})", "initcap({text})",
        "replace({text}, {text}, 'x')", "concat({text}, c)", "{int}::text",
        "split_part({text}, 'a', 2)", "split_part({text} || '..', '.', -2)", "{numeric}::text",
    ],
    "date": ["({date} + i1)", "({date} - 730000)", "{time}::date"],
    "time": [
        "{date}::timestamp", "({date} + interval '1 month')", "({time} - interval '1 year 25:00')",
        *[f"date_trunc('{field}', {{time}})" for field in [*FIELDS, "hour"]],
    ],
    "bool": [
        "({bool} AND {bool})", "({bool} OR {bool})", "(NOT {bool})", "({bool} IS NOT FALSE)",
        "({text} LIKE 'a%')", "({text} NOT LIKE '%_b')", "(c = 'a')", "(c LIKE '%  ')",
        "({text} ILIKE 'A%')", "({text} ~ '^[a-c]. ?$|\\d')", "({text} ~* '^b|a$')",
        "(({int}, {text}) >= ({int}, {text}))", "({text} LIKE ANY (ARRAY['a%', '_']))",
    ],
}  # fmt: skip
# The engine has none of these, but can group by their inputs.
LOCAL_KEYS = [
    "to_char({date}, 'YY-MM')",
    "date_trunc('month', {date})",
    "to_hex({int})",
    "initcap(region)",
]
COMPARABLE = [(kind, kind) for kind in LEAVES]
COMPARABLE += [("int", "numeric"), ("float", "int"), ("date", "time"), ("time", "date")]


class Generator:
    """Queries on one table."""

    ORDERED = "OFFSET 2"  # ends each query whose rows have a definite order

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def column(self, kind):
        return self.rng.choice(LEAVES[kind][0])

    def form(self, kind, shared):
        return self.rng.choice([*FORMS[kind], self.rng.choice(shared)])

    def constant(self, kind):
        literal = self.rng.choice(LEAVES[kind][1])
        return f"(SELECT {literal})" if self.rng.random() < 0.1 else literal

    def comparison(self, depth):
        left, right = self.rng.choice(COMPARABLE)
        operand = self.value(left, depth - 1)
        if left == "text" and self.rng.random() < 0.5:
            operand += ' COLLATE "C"'
        choice = self.rng.random()
        if choice < 0.1:
            return f"({operand} IS {self.rng.choice(['', 'NOT '])}NULL)"
        if choice < 0.3:
            listed = ", ".join(self.rng.choices([*LEAVES[right][1], "NULL"], k=7))
            return f"({operand} {self.rng.choice(['', 'NOT '])}IN ({listed}))"
        operator = self.rng.choice(["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"])
        other = self.constant(right) if choice < 0.7 else self.value(right, depth - 1)
        return f"({operand} {operator} {other})"

    def value(self, kind, depth):
        choice = self.rng.random()
        if kind == "bool" and choice < 0.6 and depth > 0:
            return self.comparison(depth)
        if depth <= 0 or choice < 0.35:
            return self.column(kind) if choice > 0.1 else self.constant(kind)
        shared = [
            "CASE WHEN {bool} THEN {K} ELSE {K} END",
            "coalesce({K}, {K})",
            "nullif({K}, {K})",
        ]
        form = self.form(kind, shared).replace("{K}", f"{{{kind}}}")
        return form.format_map(Operands(self, depth - 1))

    def key(self):
        """Not a float or numeric expression: which of 0 and -0, or 1 and 1.0, stands for its
        group is arbitrary."""
        kind = self.rng.choice(["int", "text", "date", "time", "bool"])
        if self.rng.random() < 0.2:
            return self.rng.choice(["f8", "price", "c", "bin"])
        return self.value(kind, 1) + (' COLLATE "C"' if kind == "text" else "")

    def aggregate(self):
        function = self.rng.choice(["count", "sum", "avg", "min", "max"])
        if function in ("sum", "avg"):
            kind = self.rng.choice(["int", "numeric"])
            distinct = kind == "int" and self.rng.random() < 0.2
            argument = ("DISTINCT " if distinct else "") + self.value(kind, 2)
        elif function == "count":
            argument = self.rng.choice(["", "DISTINCT "]) + self.value(
                self.rng.choice([*LEAVES]), 2
            )
        else:
            argument = self.key()
            function = "count" if argument == "bin" else function
        condition = f" FILTER (WHERE {self.value('bool', 1)})" if self.rng.random() < 0.2 else ""
        return f"{function}({argument}){condition}"

    def query(self):
        conditions = [self.value("bool", 3) for _ in range(self.rng.randint(0, 2))] or ["true"]
        source = f"FROM {self.rng.choice([*FORMATS])} WHERE {' AND '.join(conditions)}"
        shape = self.rng.randrange(6)
        if shape == 5:
            local = self.rng.choice(LOCAL_KEYS).format_map(Operands(self, 1))
            source += self.rng.choice(["", "", " AND to_char(d, 'D') <> '7'"])
            keys = self.rng.choice(["1, 2", "1, 2", "ROLLUP (1, 2)"])
            return f"SELECT {local}, {self.key()}, {self.aggregate()} {source} GROUP BY {keys}"
        if shape == 0:
            return f"SELECT id {source}"
        if shape == 1:
            key = self.value(self.rng.choice([*LEAVES]), 2)
            order = self.rng.choice(["", "DESC", "NULLS FIRST", "DESC NULLS LAST"])
            return f"SELECT id {source} ORDER BY coalesce({key}) {order}, id LIMIT 20 OFFSET 2"
        if shape == 2:
            return f"SELECT DISTINCT {self.key()} {source}"
        if shape == 3:
            return f"SELECT {self.aggregate()}, {self.aggregate()} {source}"
        having = self.rng.choice(["", "HAVING count(*) > 9", "HAVING sum(rate) > 0.0005"])
        return f"SELECT {self.key()}, {self.aggregate()} {source} GROUP BY 1 {having}"


class WholeGenerator(Generator):
    """Joins, subqueries and the rest.

    Every relation has the columns in KINDS, so that any can stand wherever another does. The
    column id is small, and all but unique.
    """

    KINDS = {"id": "int", "k": "int", "n": "numeric", "s": "text", "d": "date", "b": "bool"}

    def __init__(self, seed):
        super().__init__(seed)
        self.scope = []  # aliases, with those of outer queries first
        self.own = 0  # how many of them are the current query's
        self.shared = []
        self.aliases = 0
        self.depth = 0

    def column(self, kind):
        near = self.scope[-self.own :] if self.rng.random() < 0.85 else self.scope
        names = [name for name, its in self.KINDS.items() if its == kind]
        alias = self.rng.choice(near)
        if names:
            return f"{alias}.{self.rng.choice(names)}"
        return f"{alias}.k::float8" if kind == "float" else f"{alias}.d::timestamp"

    def form(self, kind, shared):
        form = super().form(kind, shared)
        return form if not re.search(r"\b(c|i1)\b", form) else self.form(kind, shared)

    def value(self, kind, depth):
        if (
            depth > 0
            and self.depth < 3
            and kind in self.KINDS.values()
            and self.rng.random() < 0.12
        ):
            return self.subquery(kind)
        return super().value(kind, depth)

    @contextmanager
    def level(self, correlated):
        outer = self.scope, self.own
        self.scope, self.own = [*self.scope] if correlated else [], 0
        self.depth += 1
        yield
        self.depth -= 1
        self.scope, self.own = outer

    def table(self):
        pick = self.rng.choice
        columns = f"id % {pick([50, 600])} AS id, {pick(['i1', 'i2', 'yr', 'id % 4'])} AS k,"
        columns += (
            f" {pick(['price', 'rate', 'big'])} AS n, {pick(['s', 'v', 'region'])} AS s, d, b"
        )
        subset = pick(["id < 25", "id % 31 = 1", "yr = 2020 AND id < 50", "i4 = 5 AND b", "id < 0"])
        return f"(SELECT {columns} FROM {pick([*FORMATS])} WHERE {subset})"

    def item(self, lateral=False):
        choice = self.rng.random()
        if self.shared and choice < 0.3:
            source = self.rng.choice(self.shared)
        elif self.depth > 2 or choice < 0.7:
            source = self.table()
        else:
            with self.level(correlated=lateral):
                source = f"{'LATERAL ' if lateral else ''}({self.relation()})"
        self.aliases += 1
        self.scope.append(f"r{self.aliases}")
        self.own += 1
        return f"{source} r{self.aliases}"

    def link(self, first, second):
        name = self.rng.choice(["id", "id", "k", "n", "s", "b"])
        operator = self.rng.choice(["="] * 6 + ["<", "<>", "IS NOT DISTINCT FROM"])
        return f"{first}.{name} {operator} {second}.{name}"

    def source(self):
        """FROM and WHERE."""
        text = self.item()
        conditions = []
        if len(self.scope) > 1 and self.rng.random() < 0.8:
            conditions.append(self.link(self.scope[-1], self.rng.choice(self.scope[:-1])))
        for _ in range(self.rng.choice([0, 0, 1, 1, 2] if self.depth < 2 else [0, 0, 0, 1])):
            kind = self.rng.choice(["", "", "LEFT", "LEFT", "RIGHT", "FULL"])
            earlier = self.rng.choice(self.scope[-self.own :])
            text += f" {kind} JOIN {self.item(lateral=kind in ('', 'LEFT'))}"
            text += f" ON {self.link(earlier, self.scope[-1])}"
            text += f" AND {self.value('bool', 1)}" if self.rng.random() < 0.3 else ""
        conditions += [self.value("bool", 2) for _ in range(self.rng.choice([0, 0, 1]))]
        return f"FROM {text} WHERE {' AND '.join(conditions) or 'true'}"

    def summary(self, kind):
        """An aggregate. Not min or max of numerics: 1.0 and 1.00 tie."""
        argument = f"{self.scope[-1]}.{next(n for n, its in self.KINDS.items() if its == kind)}"
        functions = {
            "int": ["count", "min", "max", "sum"],
            "numeric": ["sum", "avg", "sum", "avg", "stddev"],
            "bool": ["bool_and", "bool_or"],
        }.get(kind, ["min", "max"])
        if self.rng.random() < 0.3:
            argument = f"coalesce({argument}, {super().value(kind, 1)})"
        return (
            "count(*)"
            if kind == "int" and self.rng.random() < 0.3
            else f"{self.rng.choice(functions)}({argument})"
        )

    def subquery(self, kind):
        compared = self.rng.choice(["int", "numeric", "text"])
        operand = self.column(compared)
        with self.level(correlated=self.rng.random() < 0.7):
            source = self.source()
            choice = self.rng.random()
            if kind == "bool" and choice < 0.4:
                return f"{self.rng.choice(['', 'NOT '])}EXISTS (SELECT {source})"
            if kind == "bool" and choice < 0.9:
                test = self.rng.choice(["IN", "IN", "NOT IN", "< ANY", ">= ALL", "<> ANY"])
                return f"({operand} {test} (SELECT {self.value(compared, 1)} {source}))"
            if kind != "numeric" and choice < 0.25:
                return f"(SELECT {self.column(kind)} {source} ORDER BY 1 LIMIT 1 OFFSET {int(choice < 0.1)})"
            return f"(SELECT {self.summary(kind)} {source})"

    def columns(self, make):
        return ", ".join(f"{make(name, kind)} AS {name}" for name, kind in self.KINDS.items())

    def plain(self, name, kind):
        return (
            self.value(kind, self.rng.choice([0, 0, 0, 1, 2]))
            if name != "id"
            else f"{self.scope[-1]}.id"
        )

    def uniform(self, name, kind):
        """For rows that are compared, where it is arbitrary which of 1.0 and 1.00 is kept."""
        value = self.plain(name, kind)
        return f"round({value}, 2)" if kind == "numeric" else value

    def frame(self):
        """Not ROWS, whose result would depend on the order of peers."""
        bounds = [
            "UNBOUNDED PRECEDING",
            "{} PRECEDING",
            "CURRENT ROW",
            "{} FOLLOWING",
            "UNBOUNDED FOLLOWING",
        ]
        first = self.rng.randint(0, 3)
        start, end = (
            bounds[n].format(self.rng.choice([0, 1, 2, 9]))
            for n in (first, self.rng.randint(max(first, 1), 4))
        )
        excluded = self.rng.choice(["NO OTHERS", "NO OTHERS", "GROUP", "TIES", "CURRENT ROW"])
        return (
            f" {self.rng.choice(['RANGE', 'GROUPS'])} BETWEEN {start} AND {end} EXCLUDE {excluded}"
        )

    def windowed(self, name, kind):
        if name == "id" or self.rng.random() < 0.5:
            return self.plain(name, kind)
        window = self.rng.choice(["", f"PARTITION BY {self.column('bool')}"])
        if self.rng.random() < 0.7:
            window += f" ORDER BY {self.scope[-1]}.{self.rng.choice(['id', 'k DESC'])}"
            window += self.rng.choice(["", self.frame()])
        ranks = ["rank()", "dense_rank()"] if kind == "int" else []
        return f"{self.rng.choice([self.summary(kind), *ranks])} OVER ({window})"

    def grouped(self):
        source = self.source()
        names = self.rng.sample(["id", "k", "s", "d", "b"], self.rng.randint(0, 2))
        keys = {name: f"{self.rng.choice(self.scope[-self.own :])}.{name}" for name in names}
        columns = self.columns(lambda name, kind: keys.get(name) or self.summary(kind))
        grouping = self.rng.choice(["{}", "{}", "ROLLUP ({})", "CUBE ({})"]) if keys else "()"
        having = self.rng.choice(
            ["", "", "HAVING count(*) > 1", f"HAVING {self.summary('numeric')} > 0.1"]
        )
        return f"SELECT {columns} {source} GROUP BY {grouping.format(', '.join(keys.values()))} {having}"

    def arm(self, make):
        with self.level(correlated=True):
            source = self.source()
            return f"SELECT {self.columns(make)} {source}"

    def relation(self):
        shape = self.rng.randrange(10)
        if shape < 3:
            return self.grouped()
        if shape < 5:
            operation = self.rng.choice(
                ["UNION", "UNION ALL", "UNION ALL", "INTERSECT ALL", "EXCEPT"]
            )
            make = self.plain if operation == "UNION ALL" else self.uniform
            return f"{self.arm(make)} {operation} {self.arm(make)}"
        source = self.source()
        if shape == 5:
            return f"SELECT DISTINCT {self.columns(self.uniform)} {source}"
        if shape == 6:
            columns = self.columns(
                lambda n, kind: self.uniform(n, kind) + (' COLLATE "C"' if kind == "text" else "")
            )
            first = self.rng.choice(["", "DISTINCT ON (1)", "DISTINCT ON (2)"])
            order = "2 DESC, 1" if "2" in first else "1, 2 DESC"
            page = self.rng.choice(["LIMIT 9", "OFFSET 5", "LIMIT 4 OFFSET 1", ""])
            sorted_rows = f"SELECT {first} {columns} {source} ORDER BY {order}, 3, 4, 5, 6 {page}"
            return f'SELECT id, k, n, s COLLATE "default", d, b FROM ({sorted_rows}) first'
        return f"SELECT {self.columns(self.windowed if shape == 7 else self.plain)} {source}"

    def query(self):
        self.shared, self.aliases = [], 0
        prefix = ""
        if self.rng.random() < 0.2:
            with self.level(correlated=False):
                prefix = f"WITH w AS ({self.relation()}) "
            self.shared = ["w"]
        with self.level(correlated=False):
            return prefix + self.relation()


class Operands:
    def __init__(self, generator, depth):
        self.generator, self.depth = generator, depth

    def __getitem__(self, kind):
        return self.generator.value(kind, self.depth)
