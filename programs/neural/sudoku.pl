% A solved Sudoku is 9 x 9 images of digits. No row, column or box has a digit twice.

nn(reader, [board(Row, Column)], D, [1,2,3,4,5,6,7,8,9]) :: digit(Row-Column, D).

cell(Row-Column) :- between(0, 8, Row), between(0, 8, Column).

together(Row-_, Row-_).
together(_-Column, _-Column).
together(R1-C1, R2-C2) :- R1 // 3 =:= R2 // 3, C1 // 3 =:= C2 // 3.

clash :- cell(A), cell(B), A @< B, together(A, B), digit(A, D), digit(B, D).
solved :- \+ clash.
