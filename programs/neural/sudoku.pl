% A solved Sudoku is 9 x 9 images of digits. Each row, column and box has every digit once.

nn(reader, [board(Row, Column)], D, [1,2,3,4,5,6,7,8,9]) :: digit(Row-Column, D).

within(row(R), R-_).
within(column(C), _-C).
within(box(B), R-C) :- B =:= R // 3 * 3 + C // 3.

unit(Unit, Cells) :-
    between(0, 8, N), member(Unit, [row(N), column(N), box(N)]),
    findall(R-C, (between(0, 8, R), between(0, 8, C), within(Unit, R-C)), Cells).

% The cells have these digits, in some order.
fill([], []).
fill([Cell|Cells], Digits) :- digit(Cell, D), select(D, Digits, Rest), fill(Cells, Rest).

complete(Unit) :- unit(Unit, Cells), fill(Cells, [1,2,3,4,5,6,7,8,9]).
