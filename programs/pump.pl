% A pump that wears, for `plp filter`. The last argument is the time.
:- dynamic serviced/1.

0.02::worn(T) :- T > 0.
0.98::worn(T) :- T > 1, S is T-1, worn(S), \+serviced(T).

gauge(T) ~ normal(55, 3) :- worn(T).
gauge(T) ~ normal(50, 3) :- \+worn(T).
0.6::rattle(T) :- worn(T).

query(worn(3)).
%? worn(3) 0.0576553632
