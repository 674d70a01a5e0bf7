// Qt's containers, of version 5 or 6.
// build: ${CXX:-c++} -std=c++17 -g -O1 -fPIC -I"$KIT" "$SRC" -o "$OUT" $(pkg-config --cflags --libs "Qt${QT}Core")
#include "items.h"

#include <QHash>
#include <QList>
#include <QMap>
#include <QObject>
#include <QSet>
#include <QSharedPointer>
#include <QString>
#include <QVector>

struct Entry {
	QString name;
	Item *item;
};
struct Child : QObject {
	using QObject::QObject;
	Owned item = owned();
};

QString names[N];
QByteArray bytes[N];
QVector<Item *> pointers;
QList<Entry> entries;
QList<QString> words;
QHash<int, Item *> by_number;
QSet<QString> word_set;
QMap<QString, Item *> by_name;
QSharedPointer<Entry> created[N], adopted[N];
QObject *parent;
Child *some_children[N / 2];

static QString name(int number)
{
	QString text;
	AS("QString data", text = QString::number(number).repeated(5));
	return text;
}

int main(int argc, char **argv)
{
	KEEP(&unused_twin);
	name(0);
	FILL("names", N) names[i] = name(i);
	FILL("bytes", N) AS("QByteArray data", bytes[i].fill('\1', 10 + i));
	FILL("pointers", N) AS(R"(Item \*\[\])", pointers.append(new_item()));
	FILL("entries", N) AS(R"(Entry( \*)?(\[\])?)", entries.prepend({name(i), new_item()}));
	FILL("words", N) AS(R"(QString\[\])", words.append(name(i)));
	FILL("by_number", 3 * N) AS(R"(QHash<int, Item \*> (node|buckets|data|spans))", by_number[i] = new_item());
	FILL("word_set", N) AS(R"(Q(Set|Hash)<QString.*> (node|buckets|data|spans))", word_set.insert(name(i)));
	FILL("by_name", N)
	AS(R"((QMap|std::map)<QString, Item \*> (node|data)|QMapData<.*)", by_name[name(i)] = new_item());
	FILL("created", N)
	AS("QSharedPointer<Entry> block", created[i] = QSharedPointer<Entry>::create(Entry{name(i), new_item()}));
	FILL("adopted", N)
	{
		Entry *entry;
		AS("Entry", entry = new Entry{name(i), new_item()});
		AS("QSharedPointer<Entry> count", adopted[i].reset(entry));
	}
	delete new QObject; // the first makes the thread's data
	FILL("parent", 1) AS("QObject(Private)?", parent = new QObject);
	FILL("parent", N) AS(R"(Child|QObjectPrivate|QObject \*\[\])", some_children[i / 2] = new Child(parent));
	tally_ready(argv[argc - 1]);
}
