#!/usr/bin/env bats
# `report --html`, in a real browser.
load ../lib/common

# in_browser SCRIPT: runs it in page.html once that has loaded, and prints what it returns.
in_browser() {
	local sandbox=()

	[ "$(id -u)" != 0 ] || sandbox=(--no-sandbox)
	(cat page.html && echo "<script>document.body.textContent = '«' + (() => { $1 })() + '»'</script>") >probe.html
	chromium --headless "${sandbox[@]}" --disable-gpu --disable-quic --no-first-run \
		--disable-background-networking --disable-component-update --disable-sync \
		--user-data-dir="$PWD/profile" --dump-dom "file://$PWD/probe.html" 2>/dev/null |
		sed -n 's/.*<body>«\(.*\)».*/\1/p' | sed 's/&lt;/</g; s/&gt;/>/g'
}

@test "names stay text; values show on hover; the table sorts" {
	gossip-bpf -qx --backend bpf -i 0.05 -- sh -c "
		workload repeat 6 20 name '</script>' burn 40 segv
		workload name '<img src=x>' touch 64 sleep 300" >/dev/null
	gossip-bpf report --by comm --html page.html output.csv
	run ! grep -E '(src|href)="|url\(|https?:' page.html
	run -0 in_browser "
		const all = (query) => [...document.querySelectorAll(query)];
		const first = () => all('tbody td')[0].textContent;
		const svg = all('svg')[1], box = svg.getBoundingClientRect(), busiest = first();
		svg.dispatchEvent(new PointerEvent('pointermove', { clientX: box.right - 120, clientY: box.top + 50 }));
		all('th')[6].click();
		// Whether these two are drawn depends on the page cache and on the kernel.
		const charts = all('svg').filter((chart) => !['I/O over time', 'Pressure'].includes(chart.ariaLabel));
		return [all('img').length, charts.length, all('.headline')[0].textContent, busiest, first(),
			all('path.crash')[0].getAttribute('d').split('M').length - 1, tip.textContent].join('|');"
	holds "$output" '0|6|</script>: 6 runs*|</script>|<img src=x>|6|*MB<img src=x>'
}

@test "a long recording of many programs stays under 2 MB, and keeps a one-sample peak" {
	gossip-bpf -qn 0 -o long.csv
	awk 'BEGIN {
		for (i = 0; i < 100000; i++) {
			stamp = sprintf("2026-01-%02d %02d:%02d:%02d +0000", 1 + i / 86400, i / 3600 % 24, i / 60 % 60, i % 60)
			kb = i == 77777 ? 900001 : 1000
			printf "%d,1,1,steady,%d,%d,,,,,,,,,,,,,,,,,,,%d,%s\n", i * 100, kb, kb, i, stamp
			if (i % 20 == 0) {
				name = sprintf("%0200d", i)
				gsub(/0/, "<", name)
				printf "%d,1,2,%s,500,,,,,,,,,,,,,,,,,,,,0.5000,%s\n", i * 100, name, stamp
			}
		}
	}' >>long.csv
	gossip-bpf report --html page.html long.csv
	between "$(stat -c %s page.html)" 10000 2000000
	holds "$(cat page.html)" ',900001.0,'
}

@test "the page never replaces its recording" {
	gossip-bpf -qn 1
	run -1 gossip-bpf report output.csv --html ./output.csv
	holds "$(head -n 1 output.csv)" Total_CPU_Time
}
