% Two numbers are given as images of their digits, a(I) and b(I), with the units at place 0.
% Only their sum is known. Its digits, total(I), are an input too: so one circuit serves all sums.

nn(reader, [Image], D, [0,1,2,3,4,5,6,7,8,9]) :: digit(Image, D).
nn(known, [total(I)], D, [0,1,2,3,4,5,6,7,8,9]) :: written(I, D).

column(I, Sum) :- digit(a(I), A), digit(b(I), B), Sum is A + B.

% The places below I add up as written, and carry this much.
carry(0, 0).
carry(Next, Out) :-
    Next > 0, I is Next - 1,
    carry(I, In), column(I, Sum),
    Out is (Sum + In) // 10, D is (Sum + In) mod 10,
    written(I, D).

adds_up(Places) :- carry(Places, Out), written(Places, Out).
