% unknown.pl
:- consult(network).

t(_)::burst(A, B) :- main(A, B, iron).
t(_)::burst(A, B) :- main(A, B, plastic).
