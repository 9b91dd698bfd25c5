# sh price.sh NAME prints a price, in cents.
case $1 in
tea) echo 250 ;;
cake) echo 400 ;;
esac
