% Genetics, with rules that fit any family. Parents of types A and B have a child of type O.
% So each carries an o, and their next child may have any type.
%? blood(dee,a) 0.25
%? blood(dee,ab) 0.25
%? blood(dee,b) 0.25
%? blood(dee,o) 0.25

:- use_module(library(lists)).

founder(ann).
founder(bob).
parent(Child, mother, ann) :- member(Child, [cal, dee]).
parent(Child, father, bob) :- member(Child, [cal, dee]).

% gene(Person, Side, Allele). A founder's two are drawn from the population.
0.3::gene(P, Side, a); 0.1::gene(P, Side, b); 0.6::gene(P, Side, o) :- founder(P).
gene(P, Side, Allele) :- parent(P, Side, Q), passes(Q, P, From), gene(Q, From, Allele).

0.5::passes(Parent, Child, mother); 0.5::passes(Parent, Child, father).

blood(P, Type) :- gene(P, mother, X), gene(P, father, Y), shows(X, Y, Type).

shows(X, X, X).
shows(X, o, X) :- X \= o.
shows(o, X, X) :- X \= o.
shows(a, b, ab).
shows(b, a, ab).

evidence(blood(ann, a)).
evidence(blood(bob, b)).
evidence(blood(cal, o)).

query(blood(dee, _)).
