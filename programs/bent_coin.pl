% Learning from what is seen of a hidden cause, with `plp lfi bent_coin.pl bent_coin.csv`.
% A caller gets one toss in ten wrong, and says heads in 7 of 10: 0.75 * 0.9 + 0.25 * 0.1 = 0.7.
%? task fit
%? examples bent_coin.csv
%? heads 0.75

t(_)::heads.
0.1::slip.

says_heads :- heads, \+slip.
says_heads :- \+heads, slip.
