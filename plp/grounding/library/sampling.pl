% What a program can call while it is sampled.

previous(Goal, First) :- ( '$previous'(Atoms) -> member(Goal, Atoms) ; call(First) ).
