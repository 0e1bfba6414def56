% How something came to be seen matters. You pick door 1, and the host shows a goat behind door 3.
%? wins(stay) 0.33333333
%? wins(switch) 0.66666667

1/3::car(1); 1/3::car(2); 1/3::car(3).

% The host never opens your door, nor the car's.
0.5::opens(2); 0.5::opens(3) :- car(1).
opens(3) :- car(2).
opens(2) :- car(3).

wins(stay) :- car(1).
wins(switch) :- car(Door), Door \= 1, \+opens(Door).

evidence(opens(3)).

query(wins(_)).
