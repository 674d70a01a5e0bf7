// Appended to a report, it uses the page as a reader would, and replaces it with what it saw, as JSON.
{
	const boxes = () => Array.from(document.querySelectorAll("#picture button"));
	const measure = () => boxes().map(box => ({
		title: box.title, share: box.getBoundingClientRect().width / document.getElementById("picture").clientWidth,
	}));
	const sorted = name => {
		const heading = Array.from(document.querySelectorAll("#types th")).find(th => th.textContent === name);
		heading.querySelector("button").click();
		return Array.from(document.querySelectorAll("#types tbody tr"), row => row.cells[0].textContent);
	};
	const seen = {tags: Array.from(document.querySelectorAll("*"), element => element.localName), whole: measure()};
	const frame = document.getElementById("chart")?.getBoundingClientRect();
	seen.chart = {
		lines: Array.from(document.querySelectorAll("#chart polyline"), line => {
			const box = line.getBoundingClientRect();
			const isInside = box.width > frame.width / 2 && box.top >= frame.top && box.bottom <= frame.bottom;
			return {name: line.textContent, height: line.getBBox().height, isInside, colour: getComputedStyle(line).stroke};
		}),
		legend: Object.fromEntries(Array.from(document.querySelectorAll("#legend li"),
			item => [item.firstChild.textContent.trim(), getComputedStyle(item, "::before").borderTopColor])),
	};
	boxes()[2].click();
	seen.zoomed = measure();
	document.querySelector("#picture .above:is([title^=all])").click();
	seen.back = measure();
	boxes().find(box => box.title.includes(" smaller) "))?.click();
	seen.opened = measure();
	seen.most = sorted("count");
	seen.fewest = sorted("count");
	seen.named = sorted("type");
	document.body.textContent = `seen:${encodeURIComponent(JSON.stringify(seen))}:`;
}
