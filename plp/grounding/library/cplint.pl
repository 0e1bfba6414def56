% What a program in cplint's dialect can call, and what its translation needs.

prob(Goal, Probability) :- subquery(Goal, Probability).
prob(Goal, Evidence, Probability) :-
    conjuncts_(Evidence, Literals, []),
    actions_(Literals, Actions, Observed),
    numbervars(Observed, Frozen),
    act_(Actions),
    findall(Goal-P, subquery(Goal, P, ['$library'(some_(Frozen, Actions))]), Found),
    undo_(Actions),
    member(Goal-Probability, Found).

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

% The evidence is that the goal has some answer. The actions keep apart subqueries that differ in them.
some_(Frozen, _Actions) :- varnumbers(Frozen, Goal), call(Goal).

act_([]).
act_([Action|Actions]) :-
    ( Action = (\+ _) -> assertz((Action :- '$done'(Action))), assertz('$done'(Action)) ; asserta(Action) ),
    act_(Actions).

undo_([]).
undo_([Action|Actions]) :-
    ( Action = (\+ _) -> once(retract('$done'(Action))) ; once(retract(Action)) ),
    undo_(Actions).

db(Goal) :- call(Goal).

'~='(Variable, Value) :- call(Variable, Value).

average(Numbers, Mean) :- sum_list(Numbers, Sum), length(Numbers, Count), Mean is '$divide'(Sum, Count).

atomic_concat(Left, Right, Whole) :- atomic_list_concat([Left, Right], Whole).

% One choice for each key, among the values of a distribution that has finitely many.
chosen_(Law, Key, Value) :-
    (   ground(Law), outcomes_(Law, Values, Weights)
    ->  '$pick'(draw(Key, Law), Weights, Values, Place), nth0(Place, Values, Value)
    ;   refuse_(Law, ' is not a distribution', 'bind it to a list of values, or of Value:Probability')
    ).

outcomes_(uniform(Values), Values, Weights) :- is_list(Values), ones_(Values, Weights).
outcomes_(discrete(Pairs), Values, Weights) :- sides_(Pairs, Values, Stated), filled_(Stated, 1, Weights).
outcomes_(finite(Pairs), Values, Weights) :- outcomes_(discrete(Pairs), Values, Weights).
outcomes_(weights_first(Pairs), Values, Weights) :- sides_(Pairs, Stated, Values), filled_(Stated, 1, Weights).
outcomes_(binomial(Trials, P), Values, Weights) :-
    N is Trials,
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
    ;   Mass is exp(lgamma(N + 1) - lgamma(K + 1) - lgamma(N - K + 1) + K * log(P) + (N - K) * log(1 - P))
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

refuse_(Term, Complaint, Hint) :-
    term_to_atom(Term, Text), atom_concat(Text, Complaint, Message), '$unreadable'(Message, Hint).

% A density that is called with its value is a reading, for likelihood weighting.
matched_(Atom, Value) :- ( number(Value) -> '$case'(Atom, Case), '$propose'(Case, Value) ; true ).

% A value that is not one number is a function of a seed, which is.
seeded_(Law, Atom, Value) :-
    '$valued'(Atom, Seed),
    (   Law = user(Sampler)
    ->  '$seed'(Seed), findall(Drawn, once(call(Sampler, Drawn)), Found), '$seed'(none), Found = [Value]
    ;   '$vector'(Law, Seed, Value)
    ).

random(Number) :- '$random'(Number).
