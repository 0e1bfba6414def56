% A hidden Markov model: now and then a casino swaps its coin for one that is loaded.
% `plp map` gives the likeliest story behind the tosses, which is the Viterbi path.
%? task map
%? probability 0.0055725628
%? false loaded(1)
%? false loaded(2)
%? true loaded(3)
%? true loaded(4)
%? true loaded(5)
%? true loaded(6)
%? true loaded(7)
%? true loaded(8)

:- use_module(library(lists)).

0.2::loaded(1).
0.8::loaded(T) :- T > 1, Before is T - 1, loaded(Before).
0.2::loaded(T) :- T > 1, Before is T - 1, \+loaded(Before).

0.9::toss(T, heads); 0.1::toss(T, tails) :- loaded(T).
0.5::toss(T, heads); 0.5::toss(T, tails) :- \+loaded(T).

seen([tails, tails, heads, heads, heads, heads, heads, heads]).

evidence(toss(T, Side)) :- seen(Sides), nth1(T, Sides, Side).

query(loaded(T)) :- between(1, 8, T).
