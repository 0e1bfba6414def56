% Exclusive outcomes, and arithmetic: two dice add up to 8 or more, so what did the first show?
%? die(first,2) 0.066666667
%? die(first,3) 0.13333333
%? die(first,4) 0.2
%? die(first,5) 0.26666667
%? die(first,6) 0.33333333

% One choice among six heads for each die that is asked about.
1/6::die(D, 1); 1/6::die(D, 2); 1/6::die(D, 3); 1/6::die(D, 4); 1/6::die(D, 5); 1/6::die(D, 6).

total(Sum) :- die(first, A), die(second, B), Sum is A + B.

high :- total(Sum), Sum >= 8.

evidence(high).

query(die(first, _)).
