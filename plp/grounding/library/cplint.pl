% What a program in cplint's dialect can call, and what its translation needs.

prob(Goal, Probability) :- subquery(Goal, Probability).
prob(Goal, Evidence, Probability) :-
    conjuncts_(Evidence, Literals, []),
    actions_(Literals, Actions, Observed),
    numbervars(Observed, Frozen),
    Ask = subquery(Goal, Probability, ['$library'(some_(Frozen, Actions))]),
    ( Actions == [] -> Whole = Ask ; Whole = '$library'(after_(Actions, Ask)) ),
    call(Whole).

prob_meta(Goal, Probability) :- prob(Goal, Probability).
prob_meta(Goal, Evidence, Probability) :- prob(Goal, Evidence, Probability).

conjuncts_(Goal, Literals, Rest) :-
    (   nonvar(Goal), Goal = (Left, Right)
    ->  conjuncts_(Left, Literals, Middle), conjuncts_(Right, Middle, Rest)
    ;   Literals = [Goal|Rest]
    ).

actions_([], [], true).
actions_([Literal|Literals], Actions, Observed) :-
    actions_(Literals, Others, Rest),
    (   nonvar(Literal), Literal = do(Action)
    ->  Actions = [Action|Others], Observed = Rest
    ;   Actions = Others, Observed = (Literal, Rest)
    ).

% The goal has some answer. Subqueries are remembered, so the actions must be part of the call.
some_(Frozen, _Actions) :- varnumbers(Frozen, Goal), call(Goal).

after_(Actions, Goal) :-
    act_(Actions), findall(Goal, Goal, Found), undo_(Actions), member(Goal, Found).

act_([]).
act_([Action|Actions]) :-
    (   Action = (\+ _)
    ->  assertz((Action :- '$done'(Action))), assertz('$done'(Action))
    ;   asserta(Action)
    ),
    act_(Actions).

undo_([]).
undo_([Action|Actions]) :-
    ( Action = (\+ _) -> once(retract('$done'(Action))) ; once(retract(Action)) ),
    undo_(Actions).

db(Goal) :- call(Goal).

'~='(Variable, Value) :- call(Variable, Value).

average(Numbers, Mean) :-
    sum_list(Numbers, Sum), length(Numbers, Count), Mean is '$divide'(Sum, Count).

evaluated_(Result, Expression) :- as_swi_(Expression, Renamed), Result is Renamed.

as_swi_(Term, Renamed) :-
    (   compound(Term)
    ->  Term =.. [Name|Args],
        ( swi_name_(Name, Other) -> true ; Other = Name ),
        all_as_swi_(Args, Others),
        Renamed =.. [Other|Others]
    ;   Renamed = Term
    ).

all_as_swi_([], []).
all_as_swi_([Term|Terms], [First|Rest]) :- as_swi_(Term, First), all_as_swi_(Terms, Rest).

swi_name_(/, '$divide').
swi_name_(//, '$quotient').
swi_name_(rem, '$rem').
swi_name_(round, '$round').
swi_name_(integer, '$round').

atomic_concat(Left, Right, Whole) :- atomic_list_concat([Left, Right], Whole).

% One choice for each key, among the values of a distribution that has finitely many.
chosen_(Law, Key, Value) :-
    (   ground(Law), outcomes_(Law, Values, Weights)
    ->  '$pick'(draw(Key, Law), Weights, Values, Place), nth0(Place, Values, Value)
    ;   refuse_(Law, ' is not a distribution', 'give it a list of values, or of Value:Probability')
    ).

outcomes_(uniform(Values), Values, Weights) :- is_list(Values), ones_(Values, Weights).
outcomes_(discrete(Pairs), Values, Weights) :-
    sides_(Pairs, Values, Stated), filled_(Stated, 1, Weights).
outcomes_(finite(Pairs), Values, Weights) :- outcomes_(discrete(Pairs), Values, Weights).
outcomes_(weights_first(Pairs), Values, Weights) :-
    sides_(Pairs, Stated, Values), filled_(Stated, 1, Weights).
outcomes_(binomial(Trials, P), Values, Weights) :-
    evaluated_(N, Trials),
    (   integer(N), N >= 0, P >= 0, P =< 1
    ->  numlist(0, N, Values), findall(Weight, (member(K, Values), mass_(N, P, K, Weight)), Weights)
    ;   refuse_(binomial(Trials, P), ' needs a whole number of trials, and a probability', '')
    ).

sides_([], [], []).
sides_([Left:Right|Pairs], [Left|Lefts], [Right|Rights]) :- sides_(Pairs, Lefts, Rights).

% The last value has what the others leave. If they leave less than nothing, the choice is refused.
filled_([], _, []).
filled_([Stated|Others], Left, [Weight|Weights]) :-
    (   Others == []
    ->  Weights = [], ( Left > -1.0e-5 -> Weight is max(Left, 0) ; Weight = Left )
    ;   Weight is Stated, Rest is Left - Weight, filled_(Others, Rest, Weights)
    ).

mass_(N, P, K, Mass) :-
    (   P * (1 - P) =:= 0
    ->  ( K =:= N * P -> Mass = 1 ; Mass = 0 )
    ;   Ways is lgamma(N + 1) - lgamma(K + 1) - lgamma(N - K + 1),
        Mass is exp(Ways + K * log(P) + (N - K) * log(1 - P))
    ).

switch_(Instance, Switch, Value) :-
    (   ground(Switch), try_call(values(Switch, Values)), try_call('$switch'(Switch, Weights))
    ->  true
    ;   refuse_(Switch, ' is not a ground switch with values/2 and set_sw/2', '')
    ),
    (   sides_(Pairs, Values, Weights)
    ->  numbervars(Instance, Key), chosen_(discrete(Pairs), msw(Switch, Key), Value)
    ;   refuse_(Switch, ' needs a list of values, and a probability for each', '')
    ).

% CLP(R) constraints that are tests, or equations that are linear in their only unknown.
solved_(Constraint, When) :-
    term_variables(Constraint, Unknowns),
    (   Constraint = (First, Second)
    ->  solved_(First, When), solved_(Second, When)
    ;   ( Constraint = (Left =:= Right) ; Constraint = (Left = Right) ),
        root_(Unknowns, Left, Right, Holds)
    ->  Holds == true
    ;   Unknowns == [] -> call(Constraint)
    ;   When == if_possible -> true
    ;   refuse_({Constraint}, ' cannot be solved by the end of its clause',
            'it must be ground by then, or a linear equation in one unknown')
    ).

root_([], Left, Right, Holds) :-
    ( abs(Left - Right) =< 1.0e-10 * max(1, abs(Left)) -> Holds = true ; Holds = false ).
root_([X], Left, Right, true) :-
    line_(Left - Right, Slope, Offset), Slope =\= 0, X is -Offset / Slope.

line_(Term, Slope, Offset) :-
    (   var(Term) -> Slope = 1, Offset = 0
    ;   ground(Term) -> Slope = 0, Offset is Term
    ;   Term = -A -> line_(0 - A, Slope, Offset)
    ;   Term =.. [Operator, A, B], line_(A, SlopeA, OffsetA), line_(B, SlopeB, OffsetB),
        slope_(Operator, SlopeA, OffsetA, SlopeB, OffsetB, Slope),
        Whole =.. [Operator, OffsetA, OffsetB], Offset is Whole
    ).

slope_(+, A, _, B, _, Slope) :- Slope is A + B.
slope_(-, A, _, B, _, Slope) :- Slope is A - B.
slope_(*, A, OffsetA, B, OffsetB, Slope) :- A * B =:= 0, Slope is A * OffsetB + B * OffsetA.
slope_(/, A, _, 0, Divisor, Slope) :- Slope is A / Divisor.

refuse_(Term, Complaint, Hint) :-
    term_to_atom(Term, Text), atom_concat(Text, Complaint, Message), '$unreadable'(Message, Hint).

% A density that is called with its value is a reading, for likelihood weighting.
matched_(Atom, Value) :- ( number(Value) -> '$case'(Atom, Case), '$propose'(Case, Value) ; true ).

% A value that is not one number is a function of a seed, which is.
seeded_(Law, Atom, Value) :-
    '$valued'(Atom, Seed),
    (   Law = user(Sampler)
    ->  '$seed'(Seed), findall(Drawn, once(call(Sampler, Drawn)), Found), '$seed'(none),
        Found = [Value]
    ;   '$vector'(Law, Seed, Value)
    ).

random(Number) :- '$random'(Number).
