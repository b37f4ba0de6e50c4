# Bids the card that its seed picks.
while read -r line; do
    seed=${line#*\"seed\":}
    hand=${line#*\"hand\":*\[}
    set -- $(echo "${hand%%\]*}" | tr , ' ')
    shift $((${seed%%,*} % $#))
    echo "$1"
done
