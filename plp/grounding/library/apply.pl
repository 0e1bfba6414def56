% Applying a goal to the elements of lists. The goal may be uncertain.

maplist(_, []).
maplist(Goal, [A|As]) :-
    call(Goal, A),
    maplist(Goal, As).
maplist(_, [], []).
maplist(Goal, [A|As], [B|Bs]) :-
    call(Goal, A, B),
    maplist(Goal, As, Bs).
maplist(_, [], [], []).
maplist(Goal, [A|As], [B|Bs], [C|Cs]) :-
    call(Goal, A, B, C),
    maplist(Goal, As, Bs, Cs).
maplist(_, [], [], [], []).
maplist(Goal, [A|As], [B|Bs], [C|Cs], [D|Ds]) :-
    call(Goal, A, B, C, D),
    maplist(Goal, As, Bs, Cs, Ds).

foldl(_, [], V, V).
foldl(Goal, [A|As], V0, V) :-
    call(Goal, A, V0, V1),
    foldl(Goal, As, V1, V).
foldl(_, [], [], V, V).
foldl(Goal, [A|As], [B|Bs], V0, V) :-
    call(Goal, A, B, V0, V1),
    foldl(Goal, As, Bs, V1, V).
foldl(_, [], [], [], V, V).
foldl(Goal, [A|As], [B|Bs], [C|Cs], V0, V) :-
    call(Goal, A, B, C, V0, V1),
    foldl(Goal, As, Bs, Cs, V1, V).
foldl(_, [], [], [], [], V, V).
foldl(Goal, [A|As], [B|Bs], [C|Cs], [D|Ds], V0, V) :-
    call(Goal, A, B, C, D, V0, V1),
    foldl(Goal, As, Bs, Cs, Ds, V1, V).

scanl(_, [], V, [V]).
scanl(Goal, [A|As], V0, [V0|Vs]) :-
    call(Goal, A, V0, V1),
    scanl(Goal, As, V1, Vs).
scanl(_, [], [], V, [V]).
scanl(Goal, [A|As], [B|Bs], V0, [V0|Vs]) :-
    call(Goal, A, B, V0, V1),
    scanl(Goal, As, Bs, V1, Vs).
scanl(_, [], [], [], V, [V]).
scanl(Goal, [A|As], [B|Bs], [C|Cs], V0, [V0|Vs]) :-
    call(Goal, A, B, C, V0, V1),
    scanl(Goal, As, Bs, Cs, V1, Vs).
scanl(_, [], [], [], [], V, [V]).
scanl(Goal, [A|As], [B|Bs], [C|Cs], [D|Ds], V0, [V0|Vs]) :-
    call(Goal, A, B, C, D, V0, V1),
    scanl(Goal, As, Bs, Cs, Ds, V1, Vs).

'>>'(Parameters, Body) :- lambda_(Parameters, Body, []).
'>>'(Parameters, Body, A) :- lambda_(Parameters, Body, [A]).
'>>'(Parameters, Body, A, B) :- lambda_(Parameters, Body, [A, B]).
'>>'(Parameters, Body, A, B, C) :- lambda_(Parameters, Body, [A, B, C]).
'>>'(Parameters, Body, A, B, C, D) :- lambda_(Parameters, Body, [A, B, C, D]).
'>>'(Parameters, Body, A, B, C, D, E) :- lambda_(Parameters, Body, [A, B, C, D, E]).
'>>'(Parameters, Body, A, B, C, D, E, F) :- lambda_(Parameters, Body, [A, B, C, D, E, F]).
'>>'(Parameters, Body, A, B, C, D, E, F, G) :- lambda_(Parameters, Body, [A, B, C, D, E, F, G]).

% A lambda is copied for each call, but for the variables before its `/`.
lambda_(Parameters, Body, Arguments) :-
    ( nonvar(Parameters), Parameters = Shared/List -> true ; Shared = [], List = Parameters ),
    copy_term(Shared-List-Body, Shared-Own-Goal),
    bind_(Own, Arguments, Rest),
    Call =.. [call, Goal|Rest],
    call(Call).

bind_([], Rest, Rest).
bind_([_|_], [], []).
bind_([Argument|Parameters], [Argument|Arguments], Rest) :- bind_(Parameters, Arguments, Rest).

foldl_noinit(Goal, [First|Rest], Result) :- foldl(Goal, Rest, First, Result).

include(Goal, List, Included) :- partition(Goal, List, Included, _).

exclude(Goal, List, Excluded) :- partition(Goal, List, _, Excluded).

partition(_, [], [], []).
partition(Goal, [X|Xs], Ins, Outs) :-
    ( call(Goal, X) -> Ins = [X|Ins1], Outs = Outs1 ; Ins = Ins1, Outs = [X|Outs1] ),
    partition(Goal, Xs, Ins1, Outs1).
partition(_, [], [], [], []).
partition(Goal, [X|Xs], Less, Equal, Greater) :-
    call(Goal, X, Order),
    place_(Order, X, Less-Equal-Greater, Less1-Equal1-Greater1),
    partition(Goal, Xs, Less1, Equal1, Greater1).

place_(<, X, [X|Less]-Equal-Greater, Less-Equal-Greater).
place_(=, X, Less-[X|Equal]-Greater, Less-Equal-Greater).
place_(>, X, Less-Equal-[X|Greater], Less-Equal-Greater).

convlist(_, [], []).
convlist(Goal, [X|Xs], Ys) :-
    ( call(Goal, X, Y), Ys = [Y|Rest] ; \+ call(Goal, X, _), Ys = Rest ),
    convlist(Goal, Xs, Rest).

predsort(_, [], []).
predsort(_, [X], [X]).
predsort(Goal, [X,Y|Zs], Sorted) :-
    length([X,Y|Zs], Length),
    Half is Length // 2,
    length(Front, Half),
    append(Front, Back, [X,Y|Zs]),
    predsort(Goal, Front, Left),
    predsort(Goal, Back, Right),
    merge_(Left, Right, Goal, Sorted).

merge_([], Ys, _, Ys).
merge_([X|Xs], [], _, [X|Xs]).
merge_([X|Xs], [Y|Ys], Goal, Merged) :-
    call(Goal, Order, X, Y),
    (   Order == (<) -> Merged = [X|Rest], merge_(Xs, [Y|Ys], Goal, Rest)
    ;   Order == (>) -> Merged = [Y|Rest], merge_([X|Xs], Ys, Goal, Rest)
    ;   merge_([X|Xs], Ys, Goal, Merged)
    ).
