// A poller calls deleteLater on each finished ProbeReply but only ever pumps processEvents, which does not deliver
// deferred deletes. The replies stay as children of the manager, and their events in the thread's posted list.
// needs: qtbase5-dev pkg-config
// build: ${CXX:-c++} -std=c++17 -g -O1 -Wall -fPIC $FLAGS -I"$KIT" "$SRC" -o "$OUT" $(pkg-config --cflags --libs Qt5Core)
#include "truth.h"
#include <QCoreApplication>
#include <QHash>
#include <QMap>
#include <QVector>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

class ProbeReply : public QObject
{
      public:
	ProbeReply(QObject *parent, int serial) : QObject(parent), body(1500 + serial % 2000, 'b')
	{
		headers.insert("etag", QString::number(serial));
		headers.insert("content-type", "application/json; charset=utf-8");
	}

	QByteArray body;
	QMap<QString, QString> headers;
};

class Manager : public QObject
{
      public:
	void poll(int serial)
	{
		auto *reply = new ProbeReply(this, serial);
		latencies[QString("node%1").arg(serial % 300)][serial / 300] = reply->body.size();
		reply->deleteLater();
	}

	QHash<QString, QVector<double>> latencies;
};

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	QCoreApplication application(argc, argv);
	Manager manager;
	for (int i = 0; i < 300; i++)
		manager.latencies[QString("node%1").arg(i)].fill(0.5, 4320);
	size_t before = allocated();
	for (int serial = 0; serial < 14000; serial++) {
		manager.poll(serial);
		if (serial % 1000 == 0)
			QCoreApplication::processEvents();
	}
	truth_say("cause\tProbeReply|DeferredDelete|postEventList\t%zu\t30\n", allocated() - before);
	truth_ready();
	_exit(0);
}
