// A service that catches nothing.
#include <stdexcept>

__attribute__((noinline)) static int checkout(int items)
{
	if (items < 2)
		throw std::runtime_error("the cart is empty");
	return items;
}

int main(int argc, char **)
{
	return checkout(argc) + 1;
}
