/* inlines spin|wait: works or waits in functions that are inlined, whatever the compiler's flags.
 */
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <ctime>
#include <mutex>
#include <thread>

#define INLINED inline __attribute__((always_inline))
#define CALLED __attribute__((noinline))

namespace app
{

INLINED void count_down(volatile long left)
{
	while (left > 0)
		left = left - 1;
}

INLINED void churn()
{
	count_down(2000000);
}

CALLED void work()
{
	while (std::clock() < CLOCKS_PER_SEC / 8)
		churn();
}

INLINED void doze()
{
	std::this_thread::sleep_for(std::chrono::milliseconds(1)); /* the site of doze */
}

CALLED void rest(int first, int second)
{
	for (int i = 0; i < first; i++)
		doze(); /* its first caller */
	for (int i = 0; i < second; i++)
		doze(); /* its second caller */
}

CALLED void await_nobody(int times)
{
	std::mutex mutex;
	std::condition_variable never;
	std::unique_lock<std::mutex> lock(mutex);

	while (times-- > 0)
		never.wait_for(lock, std::chrono::milliseconds(1)); /* the site of await_nobody */
}

} // namespace app

int main(int argc, char **argv)
{
	if (argc > 1 && !std::strcmp(argv[1], "spin")) {
		app::work();
	} else {
		app::rest(30 * argc, 10 * argc);
		app::await_nobody(20 * argc);
	}
	return 0;
}
