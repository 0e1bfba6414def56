% A handwritten formula such as 3 + 4 * 2 / 8 is a row of images, symbol(0), symbol(1) and so on.
% The even places have digits, and the odd ones operators.

nn(digits, [symbol(I)], D, [0,1,2,3,4,5,6,7,8,9]) :: digit(I, D).
nn(operators, [symbol(I)], Op, [+, -, *, /]) :: operator(I, Op).

% The symbols from I to J are a product, and those from 0 to J are a formula, of the value V.
product(J, J, V) :- digit(J, V).
product(I, J, V) :-
    I < J, Before is J - 2, Between is J - 1,
    product(I, Before, A), operator(Between, Op), digit(J, B), multiply(Op, A, B, V).

formula(J, V) :- product(0, J, V).
formula(J, V) :-
    between(2, J, I), I mod 2 =:= 0, Before is I - 2, Between is I - 1,
    formula(Before, A), operator(Between, Op), product(I, J, B), add(Op, A, B, V).

multiply(*, A, B, V) :- V is A * B.
multiply(/, A, B, V) :- B =\= 0, V is A / B.
add(+, A, B, V) :- V is A + B.
add(-, A, B, V) :- V is A - B.

value(Length, V) :- Last is Length - 1, formula(Last, V).
