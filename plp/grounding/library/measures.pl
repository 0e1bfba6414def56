% The values of distributions. In each world, the first clause that applies gives the value.

value(Atom, Value) :-
    all_valued_([Atom], [Found]),
    '$hand_over'([Atom], 0, Found, Value).

sample(Atom, Value) :- value(Atom, Value).

'$case'(Atom, Case) :- ( '$cases'(Atom, First) -> Case = First ).

valued_(Atom, Value) :- ( '$observed'(Atom, Value) -> true ; '$case'(Atom, Case), '$draw'(Case, Value) ).

all_valued_([], []).
all_valued_([Atom|Atoms], [Value|Values]) :-
    ( ground(Atom) -> true ; call(Atom) ),
    valued_(Atom, Value),
    all_valued_(Atoms, Values).

'$resolved'(Term, Atoms, Resolved) :-
    '$measured_atoms'(Term, Atoms, Values, Resolved),
    all_valued_(Atoms, Values).

'$arithmetic'(Goal, Clause) :- ( Goal = (Result is Expression) ->
      '$resolved'(Expression, Atoms, Resolved), '$calculate'(Resolved, Found),
      '$hand_over'(Atoms, Clause, Found, Result)
    ; Goal =.. [Comparison|Sides], '$resolved'(Sides, _, [Left, Right]),
      '$compare'(Comparison, Left, Right) ).

'$labelled'(Labels, Instance - (Heads - Head)) :-
    '$resolved'(Labels, _, Resolved),
    '$choose_by'(Resolved, Instance, Heads, Head).

'$valued'(Atom, Value) :- valued_(Atom, Value).

'$spread'(Atom, Piece) :- valued_(Atom, Value), '$piece'(Value, Piece).
