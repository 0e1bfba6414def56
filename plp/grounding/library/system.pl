% Predicates that count as built in.

'$aggregate_all'(Spec, Goal, Result) :-
    ( var(Spec) -> '$bad_aggregate'(Spec) ; G = aggregate_all(Spec, Goal, Result), call(G) ).

aggregate(Spec, Goal, Result) :-
    ( var(Spec) -> '$bad_aggregate'(Spec) ; G = '$aggregate_by'(Spec, Goal, Result), call(G) ).

limit(Count, Goal) :-
    ( ( Count == inf ; Count == infinite ) -> true ; succ(_, Count) ),
    '$collect'(ordered_atoms, all-Goal, ('$room'(Count), Goal)),
    '$firsts'(Count, all-Goal).

distinct(Goal) :- distinct(Goal, Goal).
distinct(Witness, Goal) :-
    '$collect'(ordered_atoms, Witness-Goal, Goal),
    '$firsts'(1, Witness-Goal).

order_by(Specs, Goal) :-
    keys_(Specs, Directions, Values),
    Keys =.. [keys|Values],
    '$collect'(ordered_atoms, Keys-Goal, Goal),
    '$ordered'(Directions),
    '$firsts'(inf, Keys-Goal).

keys_(Specs, Directions, Values) :-
    (   Specs == [] -> Directions = [], Values = []
    ;   nonvar(Specs), Specs = [Spec|Rest], nonvar(Spec), Spec =.. [Direction, Value],
        ( Direction == asc ; Direction == desc )
    ->  Directions = [Direction|Ds], Values = [Value|Vs], keys_(Rest, Ds, Vs)
    ;   '$bad_order'(Specs)
    ).

max_by_([First|Rest], Best) :- best_by_(Rest, >, First, Best).

min_by_([First|Rest], Best) :- best_by_(Rest, <, First, Best).

% The first item whose first argument no other beats.
best_by_([], _, Best, Best).
best_by_([Item|Items], Order, Best0, Best) :-
    arg(1, Item, Key),
    arg(1, Best0, Key0),
    ( compare(Order, Key, Key0) -> Best1 = Item ; Best1 = Best0 ),
    best_by_(Items, Order, Best1, Best).

findall(Template, Goal, List, Tail) :- findall(Template, Goal, Items), append(Items, Tail, List).

possible(Goal) :- '$collect'(answers_as_found, Goal, Goal), '$each'(Goal).

subquery(Goal, Probability, Given, _Semiring, _Compiler) :- subquery(Goal, Probability, Given).

sample_uniform1(Key, Values, Value) :-
    ones_(Values, Weights),
    '$pick'(sample_uniform1(Key, Weights), Weights, Values, Place),
    nth0(Place, Values, Value).

ones_(Values, Ones) :- findall(1, member(_, Values), Ones).

retractall(Head) :- ( retract((Head :- _)), fail ; '$declare'(Head) ).

phrase(Phrase, List) :- phrase(Phrase, List, []).
phrase(Phrase, List, Rest) :- '$grammar_goal'(Phrase, List, Rest, Goal), call(Goal).

initialization(Goal) :- ( call(Goal) -> true ).

numbervars(Term, Numbered) :- numbervars(Term, 0, Numbered).

atomic_list_concat(Parts, Whole) :- atomic_list_concat(Parts, '', Whole).

format(Template) :- format(Template, []).

tab(Width) :- Count is Width, format("~*c", [Count, 32]).

'\\=@='(Left, Right) :- \+ Left =@= Right.

repeat :- between(1, inf, _).

trace.

notrace.

% For the planner: the lists that a kept bag has in some world, and two plain recursions.
items_(Cursor, []) :- '$exhausted'(Cursor).
items_(Cursor, [Item|Items]) :- '$present'(Cursor, Item, Next), items_(Next, Items).
items_(Cursor, Items) :- '$absent'(Cursor, Next), items_(Next, Items).

length_(Items, Length) :-
    ( var(Length) -> true ; integer(Length) -> true ; length([], Length) ),
    length_(Items, 0, Length).
length_([], Length, Length).
length_([_|Items], Count, Length) :- Next is Count + 1, length_(Items, Next, Length).

element_(Item, [Item|_]).
element_(Item, [_|Items]) :- element_(Item, Items).
