% Diagnosis by the most probable explanation, with `plp mpe`: an adder says that 1 + 0 + 1 is 1.
% Both of its outputs are wrong, and one broken gate explains both.
%? task mpe
%? probability 0.01901786
%? true broken(xor1)
%? false broken(xor2)
%? false broken(and1)
%? false broken(and2)
%? false broken(or1)

gate(xor1, xor, a, b).
gate(xor2, xor, xor1, carry_in).
gate(and1, and, a, b).
gate(and2, and, xor1, carry_in).
gate(or1, or, and1, and2).

0.02::broken(G) :- gate(G, xor, _, _).
0.01::broken(G) :- gate(G, Kind, _, _), Kind \= xor.

% A broken gate gives the opposite of what it should.
high(a).
high(carry_in).
high(G) :- gate(G, Kind, X, Y), \+broken(G), should(Kind, X, Y).
high(G) :- gate(G, Kind, X, Y), broken(G), \+should(Kind, X, Y).

should(and, X, Y) :- high(X), high(Y).
should(or, X, Y) :- high(X) ; high(Y).
should(xor, X, Y) :- should(or, X, Y), \+should(and, X, Y).

evidence(high(xor2), true).
evidence(high(or1), false).

query(broken(_)).
