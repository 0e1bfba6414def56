% network.pl
:- consult(pumps).
:- use_module(library(db)).
:- csv_load('mains.csv', main).

open(A, B) :- main(A, B, _), \+burst(A, B).

supplied(works) :- pressure.
supplied(B) :- supplied(A), (open(A, B) ; open(B, A)).

district(D) :- main(_, D, _).
dry(D) :- district(D), \+supplied(D).
