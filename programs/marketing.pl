% Decisions on a network, with `plp dt`: who should get a free sample, if people copy their friends?
%? task dt
%? score 12.03
%? true sample(ann)
%? true sample(bea)
%? false sample(cal)
%? false sample(dan)
%? true sample(eve)

:- use_module(library(lists)).

person(P) :- member(P, [ann, bea, cal, dan, eve]).

follows(bea, ann).
follows(cal, ann).
follows(cal, bea).
follows(dan, cal).
follows(eve, dan).
follows(dan, eve).

?::sample(P) :- person(P).

0.6::buys(P) :- sample(P).
0.5::buys(P) :- follows(P, Q), buys(Q).

utility(buys(P), 10) :- person(P).
utility(sample(P), -6) :- person(P).
