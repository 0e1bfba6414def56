% A number is a list of images of its digits. Only the sum of two numbers is known.

nn(reader, [Image], D, [0,1,2,3,4,5,6,7,8,9]) :: digit(Image, D).

number([], Value, Value).
number([Image|Rest], SoFar, Value) :-
    digit(Image, D), Next is 10 * SoFar + D, number(Rest, Next, Value).

addition(Left, Right, Sum) :- number(Left, 0, A), number(Right, 0, B), Sum is A + B.
