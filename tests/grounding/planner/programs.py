"""Seeded programs in the shapes that the planner rewrites, and in some that only look like them."""

import random

NODES = ["1", "2", "3", "4"]
VARIABLES = ["X", "Y", "Z", "W", "V"]

STEPS = [
    "t(X,Y) :- e(X,Y).",
    "t(X,Y) :- e(X,Y).",
    "t(X,Y) :- e(Y,X).",
    "t(X,X) :- d(X).",
    "t(X,X).",
]
RECURSIONS = [
    "t(X,Y) :- e(X,Z), t(Z,Y).",
    "t(X,Y) :- t(X,Z), e(Z,Y).",
    "t(X,Y) :- t(Z,Y), e(X,Z).",
    "t(X,Y) :- t(X,Z), t(Z,Y).",
    "t(X,Y) :- t(Z,Y), t(X,Z).",
    "t(X,Y) :- t(Y,X).",
    "t(X,Y) :- t(Y,X), X \\= Y.",
    "t(X,Y) :- t(X,Z), t(Z,Y), X \\== Y.",
    "t(X,Y) :- t(X,Z), t(Z,Y), Z \\= Y.",
    "t(X,Y) :- X \\== Y, t(X,Z), t(Z,Y).",
    "t(X,Y) :- e(X,Z), t(Z,Y), X \\= Y.",
    "t(X,Y) :- e(Z,X), t(Z,Y).",
    "t(X,Y) :- e(X,Z), t(Y,Z).",
    "t(X,Y) :- e(X,Z), Y \\== Z, t(Z,Y).",
    "t(X,Y) :- e(X,Z), f(Z), t(Z,Y).",
    "t(X,Y) :- e(X,Z), \\+ f(Z), t(Z,Y).",
    "t(X,Y) :- e(X,Z), (f(Z) -> t(Z,Y) ; Y = Z).",
    "t(X,Y) :- e(X,Z), t(Z,W), t(W,Y).",
    "t(X,Y) :- e(X,Z), u(Z,Y). u(X,Y) :- e(X,Z), t(Z,Y).",
    "t(X,Y) :- d(X), w(X,Y,[X]). w(X,X,_). w(X,Y,V) :- e(X,Z), \\+ member(Z,V), w(Z,Y,[Z|V]).",
    """t(X,Y) :- d(X), w(X,Y,[]). w(X,Y,_) :- e(X,Y).
    w(X,Y,V) :- e(X,Z), \\+ member(Z,V), w(Z,Y,[X|V]).""",
    """t(X,Y) :- d(X), w(X,Y,[X],_). w(X,X,V,V). w(X,Y,V,P) :- e(X,Z), out(Z,V), w(Z,Y,[Z|V],P).
    out(_,[]). out(X,[Y|T]) :- X \\= Y, out(X,T).""",
    """t(X,Y) :- d(X), w(X,Y,[]). w(X,Y,V) :- e(X,Y), \\+ member(Y,V).
    w(X,Y,V) :- e(X,Z), \\+ member(Z,V), w(Z,Y,[Z|V]).""",
    """t(X,Y) :- d(X), w(X,Y,[]). w(X,Y,V) :- e(X,Y), \\+ member(Y,V).
    w(X,Y,V) :- e(X,Z), \\+ member(Z,V), w(Z,Y,[X|V]).""",
    "t(X,Y) :- h(X,Y,N), N < 3. h(X,Y,1) :- e(X,Y). h(X,Y,N) :- e(X,Z), X < Z, h(Z,Y,M), N is M+1.",
]
# Each takes a list, and gives or checks a value.
FOLDS = """
len(L,N) :- len(L,0,N). len([],A,A). len([_|T],A,N) :- B is A+1, len(T,B,N).
size([],0) :- !. size([_|T],N) :- size(T,M), N is M+1.
total([],0). total([H|T],S) :- total(T,R), S is R+H.
big([],0). big([H|T],N) :- H > 1, !, big(T,M), N is M+1. big([_|T],N) :- big(T,N).
top([X],X) :- !. top([H|T],M) :- top(T,R), M is max(H,R).
rises([],0). rises([_],0). rises([A,B|T],N) :- rises([B|T],M), (A < B -> N is M+1 ; N = M).
drop(L,N) :- (L = [] -> N = 0 ; L = [_|T], drop(T,M), N is 3-M).
ratio(L,N) :- foldl(over,L,12,N). over(X,A,B) :- B is A // (X-3).
fs(L,N) :- include(f,L,M), length(M,N).
few(L,N) :- exclude(<(2),L,M), length(M,N).
next(L,N) :- maplist(e,L,M), sum_list(M,N).
second([_,X|_],X).
has(L,X) :- member(X,L).
none(L,1) :- \\+ member(2,L).
both(L,N) :- len(L,A), total(L,B), N is B-A.
back(L,X) :- reverse(L,[X|_]).
"""
READERS = [
    "len",
    "size",
    "total",
    "big",
    "top",
    "rises",
    "drop",
    "ratio",
    "fs",
    "few",
    "next",
    "second",
    "has",
    "none",
    "both",
    "back",
]
READERS += ["length", "length", "sum_list", "max_list", "last"]
# Each gives a list.
MAKERS = """
some([],[]). some([H|T],[H|R]) :- f(H), some(T,R). some([H|T],R) :- \\+ f(H), some(T,R).
walk(0,X,[X]). walk(N,X,[X|P]) :- N > 0, M is N-1, e(X,Y), walk(M,Y,P).
late(0,[]). late(N,[Y|P]) :- N > 0, M is N-1, late(M,P), e(N,Y).
all_f(L) :- findall(X,f(X),L).
either(L) :- findall(X,f(X),L). either([3|L]) :- findall(X,e(1,X),L).
count(0,A,A). count(I,A,N) :- I > 0, J is I-1, (f(I) -> B is A+1 ; B = A), count(J,B,N).
up(0,0) :- !. up(I,N) :- J is I-1, up(J,M), (f(I), N is M+2 ; \\+ f(I), N = M).
"""


class Generator:
    """With `has_labels`, some rules are probabilistic, and the worlds are not only the facts'."""

    def __init__(self, seed: int, has_labels: bool = False) -> None:
        self.random = random.Random(seed)
        self.has_labels = has_labels
        self.arities = {"f": 1, "g": 1, "e": 2, "d": 1}
        self.bound: list[str] = []
        self.lists = 0

    def fact(self) -> str:
        name = self.random.choice("ffgeeee")
        values = NODES + ["a"] * (self.random.random() < 0.08)
        return f"{name}({','.join(self.random.choices(values, k=self.arities[name]))})"

    def variable(self) -> str:
        self.bound.append(self.random.choice(VARIABLES))
        return self.bound[-1]

    def known(self) -> str:
        """Mostly a variable that is bound by now."""
        chance = self.random.random()
        pool = VARIABLES if chance < 0.05 else NODES if chance < 0.2 else self.bound or NODES
        return self.random.choice(pool)

    def call(self) -> str:
        name = self.random.choice(list(self.arities))
        makers = [self.variable] * 7 + [self.known, self.known, lambda: "_"]
        return (
            f"{name}({','.join(self.random.choice(makers)() for _ in range(self.arities[name]))})"
        )

    def hidden(self, length: int) -> str:
        """Goals whose bindings are not seen afterwards."""
        bound = self.bound.copy()
        goals = ", ".join(self.goal(True) for _ in range(self.random.randint(1, length)))
        self.bound = bound
        return goals

    def test(self) -> str:
        operator = self.random.choice(
            ["<", "<", ">", "=<", ">=", "\\=", "\\=", "\\==", "==", "=", "=:=", "=\\=", "@<", "@>="]
        )
        return f"{self.known()} {operator} {self.known()}"

    def with_a_list(self) -> str:
        choose, self.lists = self.random.choice, self.lists + 1
        items, own = f"L{self.lists}", f"I{self.lists}"
        source = choose(
            [
                f"f({own})",
                f"e({self.known()},{own})",
                f"(f({own}), g(_))",
                f"(d({own}), e({own},_))",
            ]
        )
        makers = [f"findall({own},{source},{items})"] * 4 + [
            f"setof({own},{own}0^e({own}0,{own}),{items})",
            f"findall({own},{source},S{items}), {choose(['sort', 'msort'])}(S{items},{items})",
            f"aggregate_all(set({own}),{source},{items})",
            f"some([1,2,3],{items})",
            f"include(f,[3,1,2],{items})",
            f"maplist(e,[1,{self.known()}],{items})",
            f"walk(2,{self.known()},{items})",
            f"late(2,{items})",
            f"all_f({items})",
            f"either({items})",
        ]
        goals = [choose(makers)]
        for _ in range(choose([1, 1, 1, 2, 0])):
            goals.append(self.reader(items, f"N{self.lists}{len(goals)}"))
        return ", ".join(goals)

    def reader(self, items: str, value: str) -> str:
        choose = self.random.choice
        forms = [lambda: f"{choose(READERS)}({items},{self.variable()})"] * 4 + [
            lambda: f"{choose(READERS)}({items},{value}), {self.threshold(value)}",
            lambda: f"{choose(READERS)}({items},{value}), {self.call()}, {self.threshold(value)}",
            lambda: f"({choose(READERS)}({items},1) -> {self.hidden(1)} ; true)",
            lambda: choose([f"{items} = [_,_|_]", f"{items} \\= []", self.test()]),
            lambda: f"\\+ member({self.known()},{items})",
        ]
        return choose(forms)()

    def threshold(self, total: str) -> str:
        return f"{total} {self.random.choice(['>=', '>=', '>', '<', '=<', '=:='])} {self.known()}"

    def counted(self) -> str:
        total, self.lists = f"N{self.lists}", self.lists + 1
        counts = [
            "aggregate_all(count,f(_),{})",
            "aggregate_all(sum(I{0}),f(I{0}),{0})",
            "up(3,{})",
        ]
        counts += ["aggregate_all(count,(d(I{0}),e(I{0},_)),{0})", "count(4,0,{})"]
        counts += ["aggregate_all(max(I{0}),(d(I{0}),e(I{0},X),f(_)),{0})"]
        return f"{self.random.choice(counts).format(total)}, {self.threshold(total)}"

    def since(self) -> str:
        now, choose = self.known(), self.random.choice
        before, after, until = (choose(["<", "<", "=<", ">"]) for _ in range(3))
        event, blocker = choose(["f(S)", "e(K,S)"]), choose(["g(U)", "g(U)", "e(K,U)", "e(U,K)"])
        return f"{event}, S {before} {now}, \\+ ({blocker}, S {after} U, U {until} {now})"

    def goal(self, is_inner: bool = False) -> str:
        forms = [self.call] * 9 + [self.test] * 4
        forms += [
            lambda: f"\\+ ({self.hidden(2)})",
            lambda: f"({self.hidden(2)} ; {self.hidden(2)})",
            lambda: f"({self.hidden(2)} -> {self.hidden(1)} ; {self.hidden(1)})",
            lambda: f"T is {'+'.join(self.known() for _ in range(4))}-{self.known()}, T > 3",
            lambda: f"Q is 6 // ({self.known()}-2), {self.variable()} = Q",
            lambda: f"var({self.random.choice(VARIABLES)})",
            self.since,
            self.counted,
            self.with_a_list,
            self.with_a_list,
        ] * (not is_inner)
        return self.random.choice(forms)()

    def rule(self, name: str) -> str:
        self.bound = []
        body = [self.call(), *(self.goal() for _ in range(self.random.randint(1, 4)))]
        head = f"{name}({','.join(self.known() for _ in range(self.arities.get(name, 2)))})"
        label = "0.6::" if self.has_labels and self.random.random() < 0.2 else ""
        return f"{label}{head} :- {', '.join(body)}."

    def rules(self) -> str:
        choose = self.random.choice
        lines = [":- dynamic f/1, g/1, e/2.", "d(1). d(2). d(3). d(4).", FOLDS, MAKERS]
        if self.random.random() < 0.5:
            closure = [choose(STEPS), *self.random.sample(RECURSIONS[:-6], choose([0, 0, 1]))]
            closure.append(choose(RECURSIONS))
            lines += self.random.sample(closure, len(closure))
            self.arities["t"] = 2
            lines += [
                "top(t,1,Y) :- t(1,Y).",
                "top(u,X,2) :- t(X,2).",
                "top(v,0,Y) :- f(X), t(X,Y).",
            ]
        for name in "pq":
            lines += [self.rule(name) for _ in range(choose([1, 1, 2]))]
            self.arities[name] = 2
        lines += ["top(a,X,Y) :- q(X,Y), d(X), d(Y).", "top(b,X,0) :- d(X), p(X,_)."]
        lines += choose([[], [], ["top(d,X,0) :- p(X,X), d(X)."]])
        lines += choose(
            [[], [], ["top(c,L,0) :- findall(Y,p(1,Y),L)."], ["top(c,Y,0) :- (q(_,Y) -> d(Y))."]]
        )
        return "\n".join(lines)
