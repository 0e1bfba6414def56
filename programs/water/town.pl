% town.pl
:- consult(network).

0.04::burst(A, B) :- main(A, B, iron).
0.01::burst(A, B) :- main(A, B, plastic).

query(dry(_)).
